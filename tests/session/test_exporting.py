import shutil
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files.manifest import read_manifest
from qae_studio.files.meshes import read_shape
from qae_studio.files.project import ExportChoices
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from qae_studio.session import opening, review
from tests.session.shapes import (
    assert_same_geometry,
    export,
    make_doubtful,
    write_chairs,
    write_gltf,
    write_shape,
)

# Where the studio's X, Y (up) and Z (front) must point in the copy.
Y_UP = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
Z_UP = [(1, 0, 0), (0, 0, 1), (0, -1, 0)]


@pytest.mark.parametrize(
    ("preset", "frame", "suffix", "axes"),
    [
        ("format", None, ".obj", Y_UP),
        ("format", None, ".stl", Z_UP),
        ("gltf", None, ".stl", Y_UP),
        ("blender", None, ".obj", Z_UP),
        ("cad", None, ".stl", Z_UP),
        ("unreal", None, ".obj", [(0, 1, 0), (0, 0, 1), (1, 0, 0)]),
        ("blender", None, ".glb", Y_UP),
        ("custom", Frame("+Z", "-Y"), ".glb", Y_UP),
        ("unreal", None, ".glb", [(0, 0, -1), (0, 1, 0), (1, 0, 0)]),
        ("custom", Frame("-X", "+Y"), ".ply", [(0, 0, -1), (-1, 0, 0), (0, 1, 0)]),
    ],
)
def test_a_copy_stands_in_the_frame_of_its_preset(session, tmp_path, preset, frame, suffix, axes):
    ((path, turn),) = write_chairs(tmp_path / "in", 1, suffix).items()
    review.take_pose(session.load(path), path, turn.T)
    export(session, ExportChoices(preset, frame, "keep", tmp_path / "out"))
    assert_same_geometry(
        tmp_path / "out" / path.name, generate("chair", 0).moved(np.transpose(axes))
    )


@pytest.mark.parametrize("origin", ["centre", "floor"])
def test_the_origin_goes_where_it_is_asked_to(session, tmp_path, origin):
    (path,) = write_chairs(tmp_path / "in", 1)
    review.turn(session.load(path), [path], 0, 1)
    export(session, ExportChoices("cad", None, origin, tmp_path / "out"))
    low, high = read_shape(tmp_path / "out" / path.name).bounds()
    anchor = (low + high) / 2
    anchor[2] = low[2] if origin == "floor" else anchor[2]
    assert np.abs(anchor).max() < 1e-4 * (high - low).max()


def test_an_unknown_shape_is_unsure_until_the_user_turns_it(session, tmp_path):
    left, turned = write_chairs(tmp_path / "in", 2)
    make_doubtful(session.load(left, turned), [left, turned])
    review.turn(session, [turned], 1, 1)
    export(session, ExportChoices("blender", None, "floor", tmp_path / "out"))
    assert np.array_equal(session.rotation(left), np.eye(3))
    entries = read_manifest(tmp_path / "out" / "alignment.json")
    assert [(e.status, e.corrected) for e in entries] == [("unsure", False), ("aligned", True)]


def test_an_existing_file_is_replaced_only_when_that_is_allowed(session, tmp_path):
    first, second = write_chairs(tmp_path / "in", 2)
    choices = ExportChoices(folder=tmp_path / "out")
    choices.folder.mkdir()
    (choices.folder / first.name).write_text("mine")
    outcome = export(session.load(first, second), choices)
    assert (outcome.written, outcome.blocked) == (1, [first])
    assert (choices.folder / first.name).read_text() == "mine"
    assert export(session, choices, overwrite=True).written == 2
    assert not session.export_notes


def test_exporting_onto_the_sources_leaves_them_alone(session, tmp_path):
    (path,) = write_chairs(tmp_path, 1)
    original = path.read_bytes()
    export(session.load(path), ExportChoices(folder=tmp_path), overwrite=True)
    assert path.read_bytes() == original


def test_a_file_that_no_longer_matches_the_screen_is_not_exported(session, tmp_path):
    changed, other = write_chairs(tmp_path / "in", 2)
    session.load(changed, other)
    changed.write_bytes(other.read_bytes())
    outcome = export(session, ExportChoices(folder=tmp_path / "out"))
    assert (outcome.written, outcome.failed) == (1, 1)
    assert "has changed" in session.export_notes[changed]


def test_a_changed_buffer_counts_as_a_changed_file_until_that_is_added_again(session, tmp_path):
    source = write_gltf(tmp_path / "in" / "a.gltf")
    session.load(source)
    write_gltf(source, ROTATIONS[9], buffer_only=True)
    choices = ExportChoices(folder=tmp_path / "out")
    assert export(session, choices).failed == 1
    assert export(session.load(source), choices).written == 1
    assert_same_geometry(tmp_path / "out" / "a.gltf", generate("chair", 0))


@pytest.mark.parametrize("document", ["chairs.qaeproj", "first/alignment.json"])
def test_a_stored_pose_is_not_vouched_for_once_its_file_has_changed(session, tmp_path, document):
    found, chosen, same = write_chairs(tmp_path / "in")
    review.turn(session.load(tmp_path / "in"), [chosen, same], 0, 1)
    rotation = session.rotation(chosen)
    export(session, ExportChoices(folder=tmp_path / "first"))
    opening.save_project(session, tmp_path / "chairs.qaeproj")
    for path in (found, chosen):
        write_shape(path, "chair", 0, ROTATIONS[9])

    opening.open_document(session, tmp_path / document)
    export(session.finish(), ExportChoices(folder=tmp_path / "out"))
    assert_same_geometry(tmp_path / "out" / found.name, generate("chair", 0))
    assert np.allclose(session.rotation(chosen), rotation)
    _, doubted, kept = read_manifest(tmp_path / "out" / "alignment.json")
    assert (doubted.status, kept.status) == ("unsure", "aligned") and "changed" in doubted.message


def test_a_drop_names_what_it_cannot_read_and_leaves_out_earlier_copies(session, tmp_path):
    paths = write_chairs(tmp_path / "in", 2)
    export(session.load(tmp_path / "in"), ExportChoices(folder=tmp_path / "in" / "up"))
    (tmp_path / "in" / "scene.blend").touch()
    assert session.load(tmp_path / "in").document.rows.keys() == paths.keys()
    assert all(words in session.messages[-1][1] for words in ("scene.blend", "2 copies"))


def test_export_waits_for_every_pose(session, tmp_path):
    write_chairs(tmp_path, 2)
    session.add_paths([tmp_path])
    while len(session.shapes) < 2:
        session.posted.get(timeout=60)()
    review.set_rule(session, "reconstruction")
    assert not session.can_export()
    assert session.finish().can_export()


def test_a_replaced_archive_is_not_exported_until_it_is_added_again(session, tmp_path):
    changed, _ = write_chairs(tmp_path / "in", 2)
    archive = Path(shutil.make_archive(tmp_path / "pack", "zip", tmp_path / "in"))
    review.accept(session.load(archive), list(session.rows))
    write_shape(changed, "table")
    shutil.make_archive(tmp_path / "pack", "zip", tmp_path / "in")
    choices = ExportChoices(folder=tmp_path / "out")
    assert export(session, choices).failed == 2
    assert [row.review for row in session.load(archive).rows.values()] == ["outdated", "accepted"]
    assert export(session, choices).written == 2
