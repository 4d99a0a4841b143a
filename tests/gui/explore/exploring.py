"""Opening Explore on a few shapes, and reading its pictures."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QFileDialog

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.gui.explore.exporting import KINDS
from qae_studio.session import review
from tests.gui.driving import drop, pause, settle, wait_until, write_shape

SHAPES = {
    "car.stl": ("car", 1, 5),
    "a&b first.obj": ("chair", 1, 9),
    "second.ply": ("chair", 2, 16),
    "third.ply": ("chair", 5, 3),
    "van.stl": ("car", 2, 20),
}


def open_explore(window, folder, page="interpolate"):
    """Returns the workspace, and the shapes' paths by their stems' last word."""
    for name, (kind, seed, turn) in SHAPES.items():
        write_shape(folder / name, kind, seed, ROTATIONS[turn])
    explore = window.show_workspace("explore")
    explore.show_page(page)
    explore.pages["voxels"]["interpolate"].shown.choose("decoders")  # a morph takes seconds
    drop(window, [folder])
    wait_until(lambda: len(window.session.encodings) == len(SHAPES))
    for path in window.session.document.rows:  # the orienter need not name every shape
        review.set_category(window.session, [path], SHAPES[path.name][0])
    rest(window)
    return explore, {path.stem.split()[-1]: path for path in window.session.document.rows}


def rest(window):
    """Ends the opening sweep, and outlasts the workspace's slower refreshes."""
    for _ in range(2):
        window.workspace.pages["voxels"]["interpolate"].play.setChecked(False)
        settle(window)
        wait_until(lambda: not window.workspace.refreshing)
    pause(0.1)
    settle(window)


def is_blue(picture):
    return (picture[..., 2].astype(int) - picture[..., 0] > 60) & (picture[..., 2] > 110)


def is_orange(picture):
    return picture[..., 0].astype(int) - picture[..., 2] > 50


def shown(view):
    return view.scene.items["shape"].shape


def same_surface(first, second):
    return first.vertices.shape == second.vertices.shape and np.allclose(
        first.vertices, second.vertices, atol=1e-3
    )


def shrink_stills(monkeypatch):
    monkeypatch.setitem(KINDS, "still", replace(KINDS["still"], size=256))


def answer_save(monkeypatch, path, chosen_filter=""):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), chosen_filter))
