import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.held_out import HELD_OUT_KINDS, generate_held_out
from qae_studio import bundled
from qae_studio.files.meshes import SUFFIXES, read_shape
from qae_studio.geometry.generated import CATEGORIES, generate
from qae_studio.geometry.generated.primitives import X, Y, Z, ball, box, disc, tube
from qae_studio.geometry.voxels import voxelise
from scripts.make_samples import SAMPLES, write_samples
from scripts.objects.others import OTHER_KINDS, generate_any

KINDS = (*CATEGORIES, "wide_chair", "duck", *OTHER_KINDS, *HELD_OUT_KINDS)


def shapes(kind, count):
    make = generate_held_out if kind in HELD_OUT_KINDS else generate_any
    return [make(kind, seed) for seed in range(count)]


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6


@pytest.mark.parametrize(
    ("solid", "expected"),
    [
        (box((0, 1), (0, 2), (0, 3)), 6),
        (box((1, 0), (0, 2), (0, 3), 0.01), 6),
        (box((1, 2), (0, 2), (0, 3)).pair(), 12),
        (disc(1, (2, 0), 64, X).turned(Y, 30), 2 * np.pi),
        (tube([(0, 0, 0), (3, 4, 0)], 0.5, 4), 5),
        (ball(1, 64), 4 / 3 * np.pi),
    ],
)
def test_primitives_enclose_their_volume(solid, expected):
    assert volume(solid.at(5, 6, 7)) == pytest.approx(expected, rel=0.01)


def test_no_kind_is_in_two_lists():
    assert len(set(KINDS)) == len(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_shapes_are_closed_coloured_and_on_the_floor(kind):
    for shape in shapes(kind, 12):
        assert np.isfinite(shape.vertices).all()
        assert shape.bounds()[0, Y] == 0
        assert len(shape.faces) == sum(len(part.faces) for part in shape.parts) < 5000
        edges = np.stack([shape.faces, np.roll(shape.faces, 1, axis=1)], axis=-1).reshape(-1, 2)
        assert set(map(tuple, edges.tolist())) == set(map(tuple, edges[:, ::-1].tolist()))
        for part in shape.parts:
            assert volume(part) > 0
            assert all(0 <= channel <= 1 for channel in part.colour)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_decides_the_shape(kind):
    assert np.array_equal(shapes(kind, 1)[0].vertices, shapes(kind, 1)[0].vertices)
    assert len({shape.vertices.tobytes() for shape in shapes(kind, 8)}) >= 7


def test_another_process_makes_the_same_shape():
    code = "import qae_studio.geometry.generated as g; print(g.generate('chair', 7).vertices.sum())"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert float(printed) == pytest.approx(generate("chair", 7).vertices.sum())


@pytest.mark.parametrize("kind", CATEGORIES)
def test_a_category_varies_at_the_resolution_of_the_model(kind):
    grids = np.array([voxelise(shape, 32).ravel() for shape in shapes(kind, 10)])
    overlaps = [(a & b).sum() / (a | b).sum() for a, b in pairwise(grids)]
    assert np.mean(overlaps) < 0.75


def test_chairs_are_in_one_piece():
    for seed, shape in enumerate(shapes("chair", 60)):
        assert ndimage.label(voxelise(shape, 64), np.ones((3, 3, 3)))[1] == 1, seed


def test_wide_chairs_are_wider_than_tall_unlike_most_chairs():
    assert all(shape.extents()[X] > shape.extents()[Y] for shape in shapes("wide_chair", 60))
    assert np.mean([shape.extents()[X] < shape.extents()[Y] for shape in shapes("chair", 60)]) > 0.7


@pytest.mark.parametrize("kind", ["chair", "wide_chair", "sofa", "bed", "toilet", "airplane"])
def test_the_highest_part_is_at_the_rear(kind):
    """Backs, headboards, cisterns and fins. Bunks and propellers are among the few exceptions."""
    tops = [s.vertices[s.vertices[:, Y] > 0.95 * s.extents()[Y]] for s in shapes(kind, 60)]
    assert np.mean([top[:, Z].mean() < 0 for top in tops]) >= (1 if "chair" in kind else 0.8)


def test_the_nose_of_a_car_is_lower_than_its_tail():
    lower = []
    for shape in shapes("car", 60):
        _, y, z = (shape.vertices / shape.extents()).T
        lower.append(y[z > 0.4].max() < y[z < -0.4].max())
    assert np.mean(lower) >= 0.85


def test_a_screen_is_seen_from_the_front():
    for shape in shapes("monitor", 30):
        casing, screen = shape.parts
        behind = casing.vertices[casing.vertices[:, Y] > screen.vertices[:, Y].min()]
        assert behind[:, Z].min() < screen.vertices[:, Z].min()
        assert behind[:, Z].max() - screen.vertices[:, Z].max() < 0.03


def test_the_bundled_samples_are_what_the_script_writes(tmp_path):
    write_samples(tmp_path)
    bundled_files = sorted(bundled.SAMPLES.iterdir())
    assert [path.name for path in bundled_files] == sorted(p.name for p in tmp_path.iterdir())
    assert sum(path.stat().st_size for path in bundled_files) < 1_000_000
    assert {p.name for p in bundled_files if p.suffix in SUFFIXES} == {s.name for s in SAMPLES}
    assert len({sample.kind for sample in SAMPLES} - set(CATEGORIES)) >= 10
    for sample in SAMPLES:
        truth = sample.shape()
        for folder in (bundled.SAMPLES, tmp_path):
            saved = read_shape(folder / sample.name)
            assert np.allclose(saved.vertices[saved.faces], truth.vertices[truth.faces], atol=1e-4)
        assert sample.rotation[Y, Y] < np.cos(np.radians(30)), "it must look wrong"
