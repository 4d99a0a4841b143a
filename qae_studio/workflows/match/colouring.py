"""Colours that show a correspondence: the source's ramp, painted regions, and quality."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from qae_studio.files.landmarks_project import REGION_COLOURS, Stroke
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond import Link, Standing, subdivided
from qae_studio.inference.correspond.carrying import POOR
from qae_studio.render.look import rgb

UNPAINTED, NO_COUNTERPART = "#c3cad9", "#585e6b"
QUALITY_SCALE = {0.15: "#e5484d", 0.5: "#f5a216", 0.7: "#d9d76a", 0.95: "#3fbf86"}


@dataclass(frozen=True, eq=False)
class Trace:
    """For each vertex of a mesh, its place on a source, in that one's own coordinates."""

    source: Standing
    places: np.ndarray
    quality: np.ndarray
    missing: np.ndarray  # the source has no such part

    @cached_property
    def mean_quality(self) -> float:
        return float(self.quality.mean())

    @property
    def is_poor(self) -> bool:
        return self.mean_quality < POOR

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.places, balanced_tree=False)


def fine_mesh(standing: Standing) -> Shape:
    """In its own coordinates, with a vertex wherever a colour may change."""
    mesh = standing.surface.shape
    mesh = subdivided(mesh) if mesh.is_mesh else mesh
    return Shape(standing.own(mesh.vertices), mesh.faces)


def trace(way: Link | Standing, mesh: Shape) -> Trace:
    """A Standing is the mesh's own: each vertex is its own counterpart."""
    if isinstance(way, Link):
        return Trace(way.source, *way.origins(mesh.vertices))
    count = len(mesh.vertices)
    return Trace(way, mesh.vertices, np.ones(count), np.zeros(count, bool))


def ramp_colours(found: Trace) -> np.ndarray:
    """The hue runs up the source and across it, and one side is the lighter."""
    x, y, z = found.source.surface.to_cube(found.source.upright(found.places)).T
    hues = 2 * np.pi * (0.33 - 0.66 * y + 0.18 * z + 0.1 * x)
    waves = np.cos(hues[:, None] - 2 * np.pi / 3 * np.arange(3))
    colours = 0.56 + 0.14 * x[:, None] + 0.37 * waves
    return _bytes(np.where(found.missing[:, None], rgb(NO_COUNTERPART), colours))


def quality_colours(found: Trace) -> np.ndarray:
    stops = np.array([rgb(colour) for colour in QUALITY_SCALE.values()])
    colours = np.column_stack([np.interp(found.quality, list(QUALITY_SCALE), c) for c in stops.T])
    return _bytes(np.where(found.missing[:, None], rgb(NO_COUNTERPART), colours))


def region_numbers(
    count: int, strokes: Sequence[Stroke], traces: Mapping[Path, Trace]
) -> np.ndarray:
    """Each vertex's region, or 0. `traces` lead to the shapes on which the strokes were made."""
    numbers = np.zeros(count, np.uint8)
    for stroke in strokes:
        if found := traces.get(stroke.anchor):
            balls = found.tree.query_ball_point(stroke.centres, stroke.radius, return_sorted=False)
            under = np.fromiter(chain.from_iterable(balls), int)
            numbers[under[~found.missing[under]]] = stroke.region
    return numbers


def region_colours(numbers: np.ndarray) -> np.ndarray:
    return _bytes(np.array([rgb(colour) for colour in (UNPAINTED, *REGION_COLOURS)]))[numbers]


def blur_of(mesh: Shape) -> sparse.csr_array:
    """(V, V): the mean over each vertex's neighbours, which rounds off a colour's jagged edge."""
    own = np.arange(len(mesh.vertices))
    ends = np.r_[own, mesh.faces.repeat(3)], np.r_[own, np.tile(mesh.faces, 3).ravel()]
    near = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends))
    near.data[:] = 1
    return sparse.diags_array(1 / near.sum(axis=1)) @ near


def _bytes(colours: np.ndarray) -> np.ndarray:
    return np.rint(255 * colours.clip(0, 1)).astype(np.uint8)
