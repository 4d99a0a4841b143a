import json

import numpy as np
import pytest

from qae_studio.errors import FileError
from qae_studio.files.images import encode_png
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.depth import depth_map, render_depth
from qae_studio.geometry.generated import generate
from qae_studio.geometry.planar import turn_depth
from qae_studio.session import landmarks, opening
from qae_studio.session.matching import Matching
from tests.session.shapes import write_chairs, write_shape


def fitted(session):
    matching = Matching(session.finish())
    matching.catch_up()
    session.finish()
    return matching


@pytest.fixture
def matching(session, tmp_path):
    matching = fitted(session.load(*write_chairs(tmp_path / "meshes", 2)))
    landmarks.add_examples(matching, matching.subjects[tmp_path / "meshes" / "1.obj"])
    opening.save_project(session, tmp_path / "chairs.qaeproj")
    return matching


def test_points_follow_a_mesh_that_is_located_elsewhere(matching, new_session, tmp_path):
    (tmp_path / "meshes").rename(tmp_path / "moved")
    other = new_session()
    opening.open_document(other, tmp_path / "chairs.qaeproj")
    opening.locate_missing(other.finish(), tmp_path / "moved")
    again = fitted(other)
    assert {point.anchor for point in again.landmarks.points} == {tmp_path / "moved" / "1.obj"}
    assert again.source.path == tmp_path / "moved" / "1.obj"
    np.testing.assert_allclose(again.reference.pixels, matching.reference.pixels, atol=0.01)


def test_a_point_stays_on_its_mesh_when_that_is_turned(matching):
    session, before = matching.session, matching.source
    lifted, pixels = matching.reference.on_mesh(before, ""), matching.matches(before).pixels
    row = session.document.rows[before.path].turned_to(ROTATIONS[3] @ session.rotation(before.path))
    session.commit("Turn", session.document.with_rows([row]))
    matching.catch_up()
    session.finish()
    after = matching.subjects[before.path]
    assert np.abs(matching.matches(after).pixels - pixels).max() > 5
    assert matching.reference.on_mesh(after, "") == lifted


@pytest.mark.parametrize("turn", [0, 7])
def test_imported_pixels_are_those_of_render_and_stay_on_the_mesh(session, tmp_path, turn):
    path = write_shape(tmp_path / "chair.ply", "chair", 0, ROTATIONS[turn])
    drawn = render_depth(read_shape(path))
    pixels = np.argwhere(drawn.mask)[::150, ::-1].astype(float)
    rows = (f"p{n},{x},{y}" for n, (x, y) in enumerate(pixels))
    (tmp_path / "points.csv").write_text("\n".join(["name,x,y", *rows]))
    matching = fitted(session.load(path))
    landmarks.import_csv(matching, tmp_path / "points.csv")
    session.finish()
    marks = [point.mark for point in matching.landmarks.points]
    np.testing.assert_allclose(marks, drawn.lift(pixels), atol=0.01)
    assert ("`render`" in session.messages[-1][1]) == bool(turn)


@pytest.mark.parametrize("degrees", [90, -40])
def test_an_image_is_matched_in_the_turn_that_it_was_given(session, tmp_path, degrees):
    first, second = (depth_map(generate("chair", seed)) for seed in (900_001, 900_014))
    pictures = {"first": first, "second": second, "lying": turn_depth(second, -degrees)}
    paths = [tmp_path / f"{stem}.png" for stem in pictures]
    for path, picture in zip(paths, pictures.values(), strict=True):
        path.write_bytes(encode_png(picture))
    matching = fitted(session.load(*paths))
    landmarks.add_examples(matching, matching.subjects[paths[0]])
    session.depth.turn_to(paths[2], degrees)
    matching.catch_up()
    session.finish()

    upright, lying = (
        np.array([each.position for each in matching.reference.in_picture(subject, "")])
        for subject in (matching.subjects[path] for path in paths[1:])
    )
    clockwise = np.exp(1j * np.radians(degrees))  # as y runs down
    expected = (upright - 31.5) @ [1, 1j] * clockwise
    assert np.abs((lying - 31.5) @ [1, 1j] - expected).mean() < 1.5
    view = matching.subjects[paths[2]].view
    np.testing.assert_allclose(view.pixel(view.mark(upright[0])), upright[0])


def test_two_points_never_share_a_name(matching):
    assert landmarks.rename(matching.session, "Seat", " Foot, left ") == "Seat"
    assert "already" in matching.session.messages[-1][1]
    landmarks.rename(matching.session, "Seat", "Point 7")
    assert landmarks.add_point(matching, matching.source, np.array([32.0, 32.0])) == "Point 8"


def test_damaged_points_in_a_project_are_named(matching, tmp_path):
    project = tmp_path / "chairs.qaeproj"
    text = project.read_text()
    for damage in ({"at": [1]}, {"at": "far"}, {"name": 3}, {"corrections": []}, {"name": "Seat"}):
        stored = json.loads(text)
        stored["match"]["points"][0] |= damage
        project.write_text(json.dumps(stored))
        with pytest.raises(FileError, match="is damaged"):
            opening.open_document(matching.session, project)
