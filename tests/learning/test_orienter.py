"""The orienter's laws, which hold whatever its weights."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.files.orienter_file import load_orienter, save_orienter
from qae_studio.geometry.cube import PRODUCT, ROTATIONS, UPS, YAWS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.generated.primitives import box, join
from qae_studio.geometry.scan import Scan
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import voxelise
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.orienter.network import Layout, OrbitNetwork
from qae_studio.learning.orienter.symmetry import symmetries_among
from qae_studio.learning.orienter.views import CREASES, Scans, draw_views

CPU = torch.device("cpu")
CHAIR = generate("chair", 0)
FORMS = {
    "mesh": CHAIR,
    "sheet": Shape(np.array([[0.0, 0, 0], [3, 0, 0], [0, 1, 0]]), np.array([[0, 1, 2]])),
    "points": Shape(np.random.default_rng(0).random((3000, 3)) ** (1, 2, 3)),
    "voxels": Shape(np.argwhere(voxelise(CHAIR, 16)) * 1.0, cell_size=1.0),
}


@cache
def untrained():
    torch.manual_seed(0)
    network = OrbitNetwork(Layout(23, 1, (8, 16), (1, 1), 32, 1, 2)).eval()
    return Orienter(network, network, ("a", "b"), "terms")


def views_of(*solids):
    whole = join(solids)
    return draw_views(Scans.of([Scan.of(Shape(whole.vertices, whole.faces))], CPU), 63)[0]


@given(st.sampled_from(list(FORMS)), st.integers(0, 23))
def test_turning_a_shape_permutes_its_answers(form, turn):
    shape, matrix = FORMS[form], ROTATIONS[turn]
    before, after = (untrained().look(Scan.of(s), np.eye(3)) for s in (shape, shape.moved(matrix)))
    assert np.ptp(before.poses) > 1e-3
    assert np.allclose(after.poses, before.poses[PRODUCT[:, turn]], atol=1e-5)
    assert np.allclose(
        after.ups[(UPS @ matrix.T @ UPS.T).argmax(1)], before.ups @ matrix.T, atol=1e-5
    )
    assert np.allclose(after[2:5], before[2:5], atol=1e-5)


def test_a_seam_shows_from_its_own_side_alone():
    views = views_of(
        box((-1, 1), (0, 2), (-1, 1)),
        *(box(x, (0, 2), (1, 1.01)) for x in ((-1, -0.002), (0.002, 1))),
    )
    front, back = (views[side, CREASES, 31, 5:-5] for side in (2, 5))
    assert front.min() > 0.5 and back.max() == 0


def test_a_handle_breaks_a_boxs_symmetry():
    carcass = box((-1, 1), (0, 3), (-1, 1))
    symmetries = symmetries_among(views_of(carcass), range(24))
    assert len(symmetries) == 8 and set(YAWS) < set(symmetries)
    handle = box((0.3, 0.7), (2.2, 2.3), (1, 1.05))
    assert symmetries_among(views_of(carcass, handle), range(24)) == (0,)


def test_it_comes_back_from_its_file(tmp_path):
    save_orienter(untrained(), tmp_path / "orienter.safetensors")
    loaded = load_orienter(tmp_path / "orienter.safetensors", CPU)
    assert (loaded.categories, loaded.terms) == (("a", "b"), "terms")
    looks = [each.look(Scan.of(CHAIR), np.eye(3)).poses for each in (untrained(), loaded)]
    assert np.allclose(*looks, atol=0.01)


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_gpu_draws_the_same_views():
    scans = [Scans.of([Scan.of(CHAIR)], torch.device(name)) for name in ("cpu", "cuda")]
    here, there = (draw_views(each, 63).cpu() for each in scans)
    assert (here - there).abs().mean() < 1e-3
