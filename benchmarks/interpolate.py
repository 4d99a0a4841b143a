"""Whether chairs stay chairs all along an interpolation, beside the plain autoencoder's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks import decoders
from benchmarks.cases import UNSEEN_SEEDS, modelnet
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.models import open_baseline, open_model
from qae_studio.modalities import MESH
from qae_studio.workflows.paper.report import table

_STEPS = 7
_FLOOR_CELLS = 2


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    model, baseline = open_model(device=device), open_baseline(device)
    count = 10 if quick else 120
    libraries = {"generated": [generate("chair", UNSEEN_SEEDS + i) for i in range(count)]}
    if data is not None:
        cases = modelnet(data, ["chair"], "test", count)
        libraries["ModelNet test"] = [case.upright for case in cases]

    rows = []
    for name, chairs in libraries.items():
        random = np.random.default_rng(0)
        grids = random.permutation([voxelise(chair, model.resolution) for chair in chairs])
        ours, plain, standing = [], [], []
        for pair in zip(grids[::2], grids[1::2], strict=False):
            floor = max(np.nonzero(grid)[1].min() for grid in pair) + _FLOOR_CELLS
            for surface in MESH.between(model, pair).surfaces(_STEPS):
                share, lowest = largest_piece(surface)
                ours.append(share)
                standing.append((lowest + 0.5) * model.resolution <= floor)
            lying = MESH.plain_between(baseline, pair, list(ROTATIONS[random.integers(24, size=2)]))
            plain += [largest_piece(surface)[0] for surface in lying.surfaces(_STEPS)]
        shares = (f"{np.mean(values):.1%}" for values in (ours, standing, plain))
        rows.append((f"{name}, {len(grids) // 2} pairs", *shares))
    yield f"Means over {_STEPS} steps between random pairs of chairs, ends included.\n"
    header = ("", "largest piece's share", "it reaches the floor", "plain autoencoder's share")
    yield table(header, rows)
    yield f"The decoders, on {name} chairs.\n"
    yield from decoders.report(chairs[:: 5 if quick else 3], model, baseline)


def largest_piece(surface: Shape) -> tuple[float, float]:
    """Its share of the area, and the height of its lowest point."""
    if not surface.is_mesh:
        return 0.0, np.inf
    starts, ends = surface.faces.ravel(), np.roll(surface.faces, 1, axis=1).ravel()
    edges = coo_array((np.ones(len(starts)), (starts, ends)), (len(surface.vertices),) * 2)
    pieces = connected_components(edges, directed=False)[1]
    areas = np.bincount(pieces[surface.faces[:, 0]], surface.face_areas())
    return areas.max() / areas.sum(), surface.vertices[pieces == areas.argmax(), 1].min()
