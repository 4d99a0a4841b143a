"""A QAE's reconstruction as the reference space: the paper's section 5, over 3D warps."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from qae_studio import bundled
from qae_studio.errors import UsageError
from qae_studio.files.model_file import load_model
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.surface import grid_surface
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.correspond.surfaces import Surface, prepare
from qae_studio.learning.domains.volumes import SIDE, with_halos
from qae_studio.learning.model import Model
from qae_studio.transforms.warps_fit import Samples

_MOST_ENCODED = 32
_LEVEL = 0.8
_CUBE = np.array([[-0.5] * 3, [0.5] * 3])


@cache
def _shipped_model() -> Model:
    return load_model(bundled.WARPS_MODEL, torch.device("cpu"))


def stretched(shape: Shape) -> Shape:
    """A mesh or a cloud, with its box made a cube."""
    extents = shape.extents()
    return Shape(shape.vertices / extents.clip(0.1 * extents.max()), shape.faces)


def learnt_reference(surfaces: Sequence[Surface], category: str | None) -> Samples:
    """The decoding of their mean code. Of one shape, that is its reconstruction."""
    model = _shipped_model()
    if category not in model.categories:
        kinds = ", ".join(model.categories)
        raise UsageError(f"the learnt reference is for shapes of one of these kinds: {kinds}")
    some = [surfaces[index] for index in spread_indices(len(surfaces), _MOST_ENCODED)]
    solids = np.stack([voxelise(stretched(each.shape), SIDE) for each in some])
    codes = model.encode(with_halos(torch.from_numpy(solids).float()).numpy())
    grid = model.decode(codes.mean(axis=0, keepdims=True))[0]
    return prepare(grid_surface(grid, _LEVEL * grid.max()), _CUBE).samples
