from qae_studio.session import landmarks, surface_edits
from qae_studio.session.surface_matching import SurfaceMatching
from tests.session.shapes import write_chairs, write_shape


def test_only_the_shapes_in_sight_are_fitted_and_other_kinds_wait_to_be_asked(session, tmp_path):
    chairs, plane = write_chairs(tmp_path, 4), write_shape(tmp_path / "plane.ply", "airplane", 1)
    matching = SurfaceMatching(session.load(*chairs, plane))
    matching.set_look("original")
    matching.catch_up()
    session.finish()
    assert matching.paths == list(chairs) and matching.left_out == 1
    assert session.surfaces.values.keys() == {matching.source, matching.target}

    surface_edits.add_examples(session, matching.source)
    matching.all_kinds = True
    matching.catch_up()
    matching.watch([plane])
    session.finish()
    spots = matching.spots(plane)
    assert len(spots) == len(matching.landmarks.points) >= 5
    assert sum(bool(spot.flag) for spot in spots.values()) > len(spots) / 2

    landmarks.choose_source(session, matching.target)
    matching.catch_up()
    session.finish()
    assert matching.spots(plane) == spots


def test_a_shape_that_cannot_be_read_again_fails_alone(session, tmp_path):
    chairs = list(write_chairs(tmp_path, 3))
    matching = SurfaceMatching(session.load(*chairs))
    landmarks.choose_source(session, chairs[0])
    chairs[1].write_text("<html>")
    matching.catch_up()
    matching.watch(chairs)
    session.finish()
    assert [bool(matching.error(path)) for path in chairs] == [False, True, False]
    assert matching.coats.keys() == {chairs[0], chairs[2]}
