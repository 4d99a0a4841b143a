"""Morphs of the real meshes, beside the decoder's interpolations."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from time import process_time

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from qae_studio.geometry.distance import Solid
from qae_studio.geometry.sampling import on_triangles, spread_indices
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.correspond import morph
from qae_studio.inference.models import open_model
from qae_studio.modalities import MESH
from qae_studio.workflows.paper.report import table

STEPS = 25

_POINTS, _PROBES = 120_000, 2000


class Outside:
    """The outer surface of a mesh in the unit cube."""

    def __init__(self, mesh: Shape) -> None:
        points = on_triangles(mesh, mesh.face_areas(), _POINTS)[0].T
        solid = Solid.of(Shape(points))
        self._shell = solid.cells & ~ndimage.binary_erosion(solid.cells, np.ones((3, 3, 3)))
        self._pieces = ndimage.label(solid.cells, np.ones((3, 3, 3)))[0]
        outer = points[solid.read(self._shell.astype(np.float32), points) > 0.25]
        self._probes = outer[spread_indices(len(outer), _PROBES)]
        self._tree = KDTree(outer, 64, balanced_tree=False, compact_nodes=False)

    def f_score(self, other: "Outside", within: float = 0.01) -> float:
        precision, recall = (
            np.isfinite(b._tree.query(a._probes, distance_upper_bound=within)[0]).mean()
            for a, b in ((self, other), (other, self))
        )
        return float(2 * precision * recall / (precision + recall or 1))

    def largest_piece(self) -> float:
        """Its share of the surface. Real meshes are soups, so what touches counts as joined."""
        sizes = np.bincount(self._pieces[self._shell])
        return float(sizes.max() / sizes.sum())


def report(chairs: Sequence[Shape], device: str) -> Iterator[str]:
    model = open_model(device=device)
    order = np.random.default_rng(0).permutation(len(chairs))
    morphed, decoded, real, seconds = [], [], [], []
    for first, second in zip(order[::2], order[1::2], strict=False):
        pair = chairs[first], chairs[second]
        ends = [Outside(in_unit_cube(chair)) for chair in pair]
        real += [end.largest_piece() for end in ends]
        started = process_time()
        made = morph(*pair)
        ready = process_time()
        frames = [made.frame(step / STEPS, unit=True) for step in range(STEPS + 1)]
        seconds.append((ready - started, (process_time() - ready) / len(frames)))
        morphed.append(_measures(frames, ends))
        grids = [voxelise(chair, model.resolution) for chair in pair]
        decoded.append(_measures(MESH.between(model, grids).surfaces(STEPS + 1), ends))

    names = (
        "F-score at 1% against the real outer surface, at the ends",
        f"the same, one step of {STEPS} inside them",
        "largest piece between the ends, mean",
        "largest piece in a pair's worst frame",
        "surface that changes by over 2% in a pair's largest step",
    )
    columns = zip(names, np.mean(morphed, axis=0), np.mean(decoded, axis=0), strict=True)
    yield table(("", "morph", "decoder"), [(n, f"{a:.1%}", f"{b:.1%}") for n, a, b in columns])
    ready, frame = np.median(seconds, axis=0)
    yield (
        f"Means over the pairs. The real chairs' own largest piece is {np.mean(real):.1%}. On one "
        f"core, a morph is ready in {ready:.1f} CPU seconds; a frame takes {1000 * frame:.1f} ms.\n"
    )


def _measures(frames: Sequence[Shape], ends: Sequence[Outside]) -> tuple[float, ...]:
    seen = [Outside(frame) for frame in frames]
    at, inside = (
        (seen[step].f_score(ends[0]) + seen[-1 - step].f_score(ends[1])) / 2 for step in (0, 1)
    )
    pieces = [each.largest_piece() for each in seen[1:-1]]
    change = max(1 - a.f_score(b, 0.02) for a, b in pairwise(seen))
    return at, inside, float(np.mean(pieces)), min(pieces), change


def in_unit_cube(shape: Shape) -> Shape:
    return Shape(
        (shape.vertices - shape.bounds().mean(axis=0)) / shape.extents().max(), shape.faces
    )
