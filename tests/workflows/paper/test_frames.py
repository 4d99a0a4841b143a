import numpy as np
import pytest
import torch

from qae_studio.geometry.cube import rotate_grid
from qae_studio.geometry.depth import SIZE, as_bytes
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.learning.dataset import Dataset, Example
from qae_studio.transforms.cube import CUBE, CubeRotations
from qae_studio.transforms.planar import PLANAR, PlanarRotations
from qae_studio.workflows.paper.frames import alignment_error, landing_frames
from qae_studio.workflows.paper.shapes import Sample
from qae_studio.workflows.paper.turns import (
    generated_shell,
    misalignment,
    turned_depth,
    turned_shell,
)
from qae_studio.workflows.paper.wide_chairs import pca_frames


@pytest.fixture(scope="module")
def pictures():
    chair = generate("chair", 1)
    return torch.tensor(np.array([turned_depth(chair, member) for member in range(36)]))


def frames_when_laid_on(target, inputs, family, group):
    chosen = family.squared_errors(inputs, target.expand_as(inputs)).argmin(dim=1)
    return landing_frames(chosen.numpy(), range(group.order), group)


def test_all_24_misalignments_are_exact_and_land_in_the_frame_of_the_target():
    shell = generated_shell("chair", 1, 16)
    examples = [Example(turned_shell(shell, member, 16)) for member in range(24)]
    grids = Dataset(examples, 16, torch.device("cpu")).grids(np.arange(24))
    family = CubeRotations(16)
    for frame, target in enumerate(grids):
        assert np.array_equal(target, rotate_grid(grids[0].numpy(), frame))
        assert frames_when_laid_on(target, grids, family, CUBE) == [frame] * 24


def test_all_36_misalignments_land_in_the_frame_of_the_target(pictures):
    family = PlanarRotations(SIZE)
    for frame, target in enumerate(pictures):
        assert frames_when_laid_on(target, pictures, family, PLANAR) == [frame] * 36


def test_pca_lands_one_shape_in_one_frame(pictures):
    samples = [Sample("", n, pack(as_bytes(p)), b"") for n, p in enumerate(pictures.numpy())]
    assert alignment_error(pca_frames(samples), slack=1) == 0


@pytest.mark.parametrize("frame", [Frame.with_up("+Z"), Frame("+Y", "+X")])
def test_a_set_in_other_axes_gives_the_same_pictures(pictures, frame):
    picture = turned_depth(generate("chair", 1).moved(frame.matrix), 5, frame)
    assert np.abs(picture - pictures[5].numpy()).mean() < 1e-3


def test_the_error_is_one_minus_the_largest_share():
    assert alignment_error([23, 23, 23, 0, 7]) == pytest.approx(0.4)
    assert alignment_error([35, 0, 1, 2, 18]) == pytest.approx(0.8)
    assert alignment_error([35, 0, 1, 2, 18], slack=1) == pytest.approx(0.4)


@pytest.mark.parametrize(("in_3d", "order"), [(True, 24), (False, 36)])
def test_every_member_misaligns_some_shapes(in_3d, order):
    assert {misalignment(f"chair_{n}.off", in_3d) for n in range(500)} == set(range(order))
