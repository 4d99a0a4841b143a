from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import KDTree

from qae_studio.errors import StudioError
from qae_studio.geometry.distance import Nearest
from qae_studio.geometry.sampling import on_triangles
from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference import correspond
from qae_studio.inference.correspond import carry, fit_pair, prepare, subdivided
from qae_studio.render.raster import render_picture

SEATS = (0.32, 0.4, 0.48, 0.56)


def chair(seat, arms=False):
    """A metre high."""
    boxes = [
        [(-0.25, seat - 0.05, -0.25), (0.25, seat, 0.25)],
        [(-0.25, seat, -0.25), (0.25, 1, -0.2)],
        *([(x, 0, z), (x + 0.04, seat, z + 0.04)] for x in (-0.25, 0.21) for z in (-0.25, 0.21)),
        *([(x, 0.72, -0.2), (x + 0.04, 0.76, 0.25)] for x in (-0.25, 0.21) if arms),
    ]
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=box) for box in boxes])
    return Shape(np.asarray(mesh.vertices), np.asarray(mesh.faces))


def marks(seat):
    """The middle, a front and a rear corner of the seat, a foot, and the top of the back."""
    on_seat = [(0, seat, 0), (0.24, seat, 0.24), (-0.24, seat, -0.19)]
    return np.array([*on_seat, (0.23, 0, -0.23), (-0.24, 1, -0.22)])


def points_on(shape, count):
    return on_triangles(shape, shape.face_areas(), count)[0].T


def painted(shape, **look):
    return replace(shape, parts=(Part(shape.vertices, shape.faces, **look),))


def striped(shape):
    image = BytesIO()
    Image.fromarray(np.array([[(0, 0, 255)], [(0, 255, 0)]] * 4, np.uint8)).save(image, "PNG")
    return painted(shape, uv=shape.vertices[:, :2], texture=image.getvalue())


@pytest.fixture(scope="module")
def members():
    surfaces = [prepare(chair(seat)) for seat in SEATS]
    mean = correspond.mean_reference(surfaces)
    return [correspond.place(surface, mean) for surface in surfaces]


@pytest.fixture(scope="module")
def armchair(members):
    return fit_pair(prepare(subdivided(chair(0.45, arms=True))), members[1].surface)


@pytest.fixture(scope="module")
def morph():
    far_and_large = np.array([[100, 0, 0, 900], [0, 100, 0, 0], [0, 0, 100, 0], [0, 0, 0, 1]])
    second = striped(chair(0.5, arms=True)).moved(far_and_large)
    return correspond.morph(painted(chair(0.35), colour=(1, 0, 0)), second)


def test_points_go_through_the_mean_to_their_like_on_every_member(members):
    matches = correspond.carry_to_all(marks(SEATS[0]), members[0], members)
    for seat, found in zip(SEATS, matches, strict=True):
        assert np.abs(found.points - marks(seat)).max() < 0.025
        assert not found.flagged.any()


def test_a_shape_matches_its_own_copy_exactly_in_other_units(members):
    copy = prepare(chair(SEATS[0]).moved(1024 * np.eye(3)))
    points = points_on(chair(SEATS[0]), 200)
    found = carry(points, *fit_pair(members[0].surface, copy))
    assert np.allclose(found.points / 1024, points, atol=1e-6)
    assert found.quality.min() > 0.999


def test_a_point_off_the_surface_is_exact_on_a_copy_and_no_farther_off_another(members):
    inside_and_above = np.array([(0.1, SEATS[0] - 0.02, 0.1), (0.1, SEATS[0] + 0.02, 0.1)])
    own, other = correspond.carry_to_all(inside_and_above, members[0], members[::3])
    assert np.allclose(own.points, inside_and_above, atol=1e-3) and not own.flagged.any()
    assert np.allclose(other.points[:, 1] - SEATS[3], [-0.012, 0.012], atol=0.0081)


@pytest.mark.parametrize("form", ["cloud", "grid"])
def test_clouds_and_solid_grids_are_matched_and_landed_on(members, form):
    mesh = chair(0.5)
    cells = (np.argwhere(voxelise(mesh, 32)) + 0.5) / 32 - [0.5, 0, 0.5]
    shape = Shape(points_on(mesh, 9000)) if form == "cloud" else Shape(cells, cell_size=1 / 32)
    found = carry(marks(SEATS[0]), *fit_pair(members[0].surface, prepare(shape)))
    assert np.abs(found.points - marks(0.5)).max() < 0.04
    gaps = KDTree(shape.vertices).query(found.points, p=np.inf)[0]
    assert np.allclose(gaps, shape.cell_size / 2)


def test_what_is_hidden_inside_a_shape_does_not_count():
    outer, inner = trimesh.creation.box((1, 1, 1)), trimesh.creation.icosphere(1, 0.3)
    both = outer + inner
    samples = prepare(Shape(np.asarray(both.vertices), np.asarray(both.faces))).samples
    assert np.allclose(np.abs(samples.points).max(axis=1), 0.5)


def test_a_part_that_the_target_lacks_is_flagged_and_lands_on_it_all_the_same(armchair):
    found = carry([(0.23, 0.76, 0.1), (0, 0.45, 0)], *armchair)
    assert found.missing.tolist() == found.flagged.tolist() == [True, False]
    assert found.quality[0] < 0.5 < found.quality[1]
    assert np.allclose(Nearest(chair(SEATS[1]))(found.points).points, found.points)


def test_colours_and_painted_regions_are_carried_but_not_onto_a_part_of_its_own(armchair):
    target, source = armchair
    carried = correspond.vertex_map(source, target)
    ours, (_, y, z) = source.surface.shape.vertices, target.surface.shape.vertices.T
    heights = carried.blend(ours)[:, 1]
    assert np.abs(heights[np.isclose(y, 0.45) & (z > -0.15)] - SEATS[1]).mean() < 0.01
    paint = carried.labels(np.full(len(ours), 7))
    assert (paint[y < 0.5] == 7).all()
    assert (paint[(y > 0.7) & (z > 0)] == 0).all()


@pytest.mark.parametrize("vertices", [np.empty((0, 3)), np.ones((4, 3))])
def test_a_shape_with_no_size_is_refused(vertices):
    with pytest.raises(StudioError, match="no size"):
        prepare(Shape(vertices))
    with pytest.raises(StudioError, match="no size"):
        correspond.morph(chair(0.4), Shape(vertices))


def test_a_flat_sheet_is_matched():
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)], float)
    square = Shape(corners, np.array([(0, 1, 2), (0, 2, 3)]))
    pair = fit_pair(prepare(square), prepare(square.moved(np.diag([2.0, 1, 1]))))
    assert np.allclose(carry(corners, *pair).points, corners * [2, 1, 1], atol=0.06)


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_subdividing_keeps_the_surface_closed_and_its_parts_looks(seed):
    ball = trimesh.convex.convex_hull(np.random.default_rng(seed).normal(size=(8, 3)))
    corners, faces = np.asarray(ball.vertices), np.asarray(ball.faces)
    parts = Part(corners, faces, uv=corners[:, :2]), Part(corners + 5, faces, colour=(1, 0, 0))
    both = Shape(np.vstack([corners, corners + 5]), np.vstack([faces, faces + len(corners)]))
    fine = subdivided(replace(both, parts=parts))
    assert np.array_equal(fine.vertices, np.vstack([part.vertices for part in fine.parts]))
    assert np.allclose(fine.parts[0].uv, fine.parts[0].vertices[:, :2])
    assert fine.parts[1].colour == (1, 0, 0)
    for part in fine.parts:
        mesh = trimesh.Trimesh(part.vertices, part.faces, process=False)
        assert mesh.is_watertight
        assert mesh.volume == pytest.approx(ball.volume)
        assert mesh.edges_unique_length.max() < 0.03 * both.extents().max()


def test_a_morph_starts_and_ends_on_the_real_meshes_with_no_jump_in_form_or_colour(morph):
    assert (morph.frame(0), morph.frame(1)) == morph.ends
    for end, inside in ((0, 0.001), (1, 0.999)):
        assert np.allclose(morph.frame(end).bounds(), morph.frame(inside).bounds(), 0.01, 0.02)
        at, near = (render_picture(morph.frame(t, True), size=64) for t in (end, inside))
        assert np.abs(at.astype(int) - near).mean() < 0.5


def test_in_a_morph_the_seat_slides_and_the_arms_grow_from_the_back(morph):
    reach = []
    for time in np.linspace(0.05, 0.95, 10):
        x, y, z = morph.frame(time, unit=True).used_vertices().T
        seat = y[(np.abs(x) < 0.1) & (np.abs(z) < 0.1)] + 0.5
        assert seat.max() == pytest.approx(0.35 + 0.15 * time, abs=0.02)
        reach.append(z[y > seat.max() - 0.4].max())
    assert reach[0] < -0.18 and reach[-1] > 0.23
    assert np.diff(reach).min() > -0.02 and np.diff(reach).max() < 0.2


def test_a_cloud_morphs_into_a_mesh():
    halfway = correspond.morph(Shape(points_on(chair(0.35), 5000)), chair(0.5)).frame(0.5)
    assert [len(part.faces) > 0 for part in halfway.parts] == [False, True]
    for part in halfway.parts:
        assert np.allclose(Nearest(chair(0.425))(part.vertices).points, part.vertices, atol=0.04)


def test_the_main_mode_of_chairs_that_differ_in_their_seats_height_raises_the_seat(members):
    found = correspond.statistics(members, points=100)
    assert found.points.shape == (4, 100, 3)
    assert found.shares[0] > 0.9
    assert abs(np.corrcoef(found.scores[:, 0], SEATS)[0, 1]) > 0.99
    assert min(found.distances[[0, 3]]) > 2 * max(found.distances[[1, 2]])

    bending = found.bending(0, painted(chair(SEATS[0]), colour=(0, 1, 0)))
    _, y, z = bending.mesh.vertices.T
    seat = np.isclose(y, SEATS[0]) & (z > -0.15)
    mean, last = bending.bent(from_mean=True), bending.bent(found.scores[3, :1], from_mean=True)
    assert mean.vertices[seat, 1].mean() == pytest.approx(np.mean(SEATS), abs=0.015)
    assert last.parts[0].vertices[seat, 1].mean() == pytest.approx(SEATS[3], abs=0.02)
    assert bending.distances[seat].min() > 3 * bending.distances[y == 1].max()


def test_copies_have_no_modes_and_one_shape_has_no_statistics(members):
    found = correspond.statistics([members[0]] * 2, points=20)
    assert not len(found.shares)
    assert np.allclose(found.mean_shape().bounds(), chair(SEATS[0]).bounds())
    with pytest.raises(StudioError, match="two shapes"):
        correspond.statistics(members[:1])
