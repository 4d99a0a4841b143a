"""What the fine decoder learns from: solids four times as fine as the encoder's grids."""

import zlib

import numpy as np

from qae_studio.geometry.morphology import dilated, eroded, thin_parts
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import fill, voxelise
from qae_studio.learning.fine.network import SIDE

_SOLID_SIDE = 2 * SIDE
_PROBES = 4  # along each side of a cell: with fewer, a shrunken sheet could slip between them
FULL = _PROBES**3


def packed_solid(shape: Shape) -> bytes:
    solid = voxelise(shape, _SOLID_SIDE)
    if not shape.is_mesh:  # a cloud's skin has gaps at this size, and would stay hollow
        solid |= eroded(fill(dilated(solid)))
    return zlib.compress(np.packbits(solid).tobytes(), 1)


def coverage(packed: bytes, random: np.random.Generator | None = None) -> np.ndarray:
    """uint8 (64, 64, 64): how full each cell is, up to FULL.

    With `random`, the shape is mirrored, stretched and bent, and fitted to the grid again.
    """
    bits = np.frombuffer(zlib.decompress(packed), np.uint8)
    solid = np.unpackbits(bits).reshape((_SOLID_SIDE,) * 3)
    for axis, sources in enumerate(_probes(solid, random)):
        inside = (sources >= 0) & (sources < _SOLID_SIDE)
        shape = [-1 if each == axis else 1 for each in range(3)]
        layers = [
            solid.take(cells, axis, mode="clip") * kept.reshape(shape)
            for cells, kept in zip(sources.T, inside.T, strict=True)
        ]
        solid = sum(layers[1:], layers[0])
    return solid


def _probes(solid: np.ndarray, random: np.random.Generator | None) -> np.ndarray:
    """(3, 64, probes): along each axis, the cells of the solid that each new cell looks at."""
    places = np.tile((np.arange(SIDE * _PROBES) + 0.5) / (SIDE * _PROBES / 2) - 1, (3, 1))
    if random is not None:
        plan = solid.max(axis=0)
        filled = solid.max(axis=(1, 2)), plan.max(axis=1), plan.max(axis=0)
        reach = np.array([[np.ptp(np.flatnonzero(each)) + 1] for each in filled]) / _SOLID_SIDE
        strength = random.choice([0.3, 0.6, 1.0])
        stretched = reach * np.exp(strength * random.uniform(-0.22, 0.22, (3, 1)))
        across = places * stretched.max() / stretched  # from -1 to 1 within the shape's box
        bulges = (1 - across**2).clip(0)
        bulges[0] *= across[0]  # a symmetric shape stays so
        places = reach * (across + strength * random.uniform(-0.16, 0.16, (3, 1)) * bulges)
        places[0] *= random.choice([-1, 1])
    return np.floor((places + 1) * SIDE).astype(int).reshape(3, SIDE, _PROBES)


def coarse_grid(covered: np.ndarray) -> np.ndarray:
    """What the encoder is given: the shape as `voxelise` would see it at half the side."""
    for axis in range(3):
        covered = np.maximum(*(covered.take(range(i, SIDE, 2), axis) for i in (0, 1)))
    return fill(covered > 0)


def lesson(covered: np.ndarray) -> np.ndarray:
    """uint8 (2, 64, 64, 64): the target, with sheets and wires a cell thick, and its thin parts."""
    target = (covered + thin_parts(covered, 1)).clip(max=FULL)
    return np.stack([target, thin_parts(target, 2)])
