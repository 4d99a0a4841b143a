import io
from dataclasses import replace

import imageio.v3 as imageio
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Part
from qae_studio.render.raster import render_picture
from qae_studio.session import review
from qae_studio.workflows import movie
from tests.gui.driving import click, drop, pixels, settle, wait_until
from tests.gui.explore.exploring import (
    answer_save,
    is_blue,
    is_orange,
    rest,
    same_surface,
    shown,
    shrink_stills,
)

GREEN = io.BytesIO()
Image.new("RGB", (4, 4), (0, 200, 0)).save(GREEN, "png")


def write_chair(path, seed, turn, **look):
    chair = generate("chair", seed).moved(ROTATIONS[turn])
    part = Part(chair.vertices, chair.faces, uv=chair.vertices[:, :2], **look)
    path.write_bytes(encode_mesh(replace(chair, parts=(part,)), ".glb"))
    return path


def is_green(picture):
    return picture[..., 1].astype(int) - picture[..., [0, 2]].max(axis=-1) > 40


def test_the_slider_runs_between_the_real_meshes_and_exports_them(window, tmp_path, monkeypatch):
    monkeypatch.setattr(movie, "SWEEP_FRAMES", 2)
    shrink_stills(monkeypatch)
    first = write_chair(tmp_path / "green.glb", 1, 9, texture=GREEN.getvalue())
    second = write_chair(tmp_path / "red.glb", 2, 16, colour=(1, 0, 0))
    explore = window.show_workspace("explore")
    page, choices = explore.pages["voxels"]["interpolate"], explore.export_menu.choices
    view, waiting = page.morph_view, []
    page.choose(first, second)
    page.slider.valueChanged.connect(lambda: waiting.append(view.scene.items["shape"]))
    drop(window, [first, second])
    wait_until(lambda: page.ends)
    assert view.morphs or len(shown(view).faces) == len(generate("chair", 1).faces)
    rest(window)

    for notch, seed, has_colour in ((1000, 2, is_orange), (0, 1, is_green)):
        page.slider.setValue(notch)
        settle(window)
        real = generate("chair", seed)
        unit = (real.vertices - real.bounds().mean(axis=0)) / real.extents().max()
        assert len(shown(view).faces) == len(real.faces)
        assert KDTree(unit).query(shown(view).vertices)[0].max() < 1e-5
        assert has_colour(pixels(view)).mean() > 0.02
    assert shown(view).parts[0].texture == GREEN.getvalue()
    textured, baked = (
        render_picture(view.morphs.whole.surface(t), size=48) for t in (0.299, 0.301)
    )
    assert np.abs(textured.astype(int) - baked)[baked[..., 3] > 0].mean() < 3

    page.slider.setValue(430)
    settle(window)
    draft, whole = waiting[-1].shape, shown(view)
    assert len(draft.faces) < len(whole.faces)
    assert np.quantile(KDTree(whole.vertices).query(draft.vertices)[0], 0.95) < 0.02
    assert same_surface(shown(page.view), page.exhibit().lines[1].surface(0.43))

    for kind, name in (("mesh", "step.ply"), ("still", "step.png")):
        answer_save(monkeypatch, tmp_path / name)
        choices[kind].trigger()
    click(page.shown.buttons["morph"])
    answer_save(monkeypatch, tmp_path / "sweep.gif")
    choices["movie"].trigger()
    settle(window)
    assert not page.view.isVisible()
    assert same_surface(read_shape(tmp_path / "step.ply"), whole)
    morphed, decoded, _ = np.split(imageio.imread(tmp_path / "step.png"), 3, axis=1)
    assert is_green(morphed).mean() > 0.03 and is_blue(decoded).mean() > 0.03
    start, end = imageio.imread(tmp_path / "sweep.gif", index=None)
    assert start.shape[:2] == (512, 512) and is_green(start).any() and not is_green(end).any()

    click(page.shown.buttons["both"])
    review.set_category(window.session, [second], "throne")
    rest(window)
    assert view.morphs and "does not know shapes like red.glb" in page.note.text()
    assert page.note.isVisible()

    second.unlink()
    page.choose(second, first)
    settle(window)
    assert "red.glb" in view.error and len(shown(view).faces)
