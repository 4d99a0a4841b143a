import numpy as np
import pytest
import torch

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.geometry.voxels import shell_cells
from qae_studio.learning.dataset import Dataset, Example


@pytest.fixture(scope="session")
def chairs():
    """Makes a 16³ dataset of chairs, and gives the rotations applied to them."""

    def make(seeds, aligned=0):
        turns = np.random.default_rng(seeds[0]).integers(24, size=len(seeds))
        turns[:aligned] = 0
        shapes = [
            generate("chair", s).moved(ROTATIONS[t]) for s, t in zip(seeds, turns, strict=True)
        ]
        examples = [
            Example(pack(shell_cells(s, 16)), aligned=i < aligned) for i, s in enumerate(shapes)
        ]
        return Dataset(examples, 16, torch.device("cpu")), turns

    return make
