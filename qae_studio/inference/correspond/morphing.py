"""One real mesh turning into another.

Both are bent onto the same shape between them. The second surfaces from just under the first, and
its parts that the first lacks grow out from where they are attached; the first leaves the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.graph import MCP_Geometric

from qae_studio.geometry.cubes import skin
from qae_studio.geometry.distance import Solid, signed_distances
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.shape import Part, Shape
from qae_studio.inference.correspond.colouring import colour_at_vertices, vertex_colours
from qae_studio.inference.correspond.facing import SAME_PLACE
from qae_studio.inference.correspond.subdividing import joined_faces, subdivided
from qae_studio.inference.correspond.surfaces import SAMPLES, Surface, box_of, prepare
from qae_studio.render.look import drawn_parts
from qae_studio.render.scene import Item
from qae_studio.transforms.warps import Warp
from qae_studio.transforms.warps_fit import Level, Schedule, fit_warp

_DETAIL = Schedule(
    (Level(0.05, 1500, 4e-3, 3), Level(0.03, 2200, 1.5e-3, 3), Level(0.02, SAMPLES, 7e-4, 2)),
    side=22,
    lonely=0.02,
)

# In a mesh's own time, which is 0 at the other's end and 1 at its own:
_FIRST_SEEN, _SWEEP = 0.08, 0.22  # the surface that both have appears from the floor up
_GROWTH = (0.2, 0.45)  # how long its own parts take after that, at the floor and at the top
_SURFACING = (0.2, 0.6)
_COLOURING = (0.3, 0.7)

_SUNK_CELLS = 5.0  # times the slope of the blurred solid, which is a quarter at a thick part's face
_TOUCHING_CELLS = 0.3
_BLENDED = 4  # vertices of the other mesh, whose mean colour a vertex takes on


@dataclass(frozen=True, eq=False)
class _Piece:
    """A part of one mesh, in its own time. Places are in the unit cube, unstretched."""

    own: Part  # its faces and its vertices are in the order that they appear
    appears: np.ndarray  # for each face, or else each point
    away: np.ndarray  # (V, 3): from each vertex to its place on the other shape
    sunk: np.ndarray  # (V, 3)
    births: np.ndarray  # (V,)
    parents: np.ndarray  # (V,): the neighbour that is born first
    colours: np.ndarray  # (2, V, 3): the other shape's, and its own

    def at(self, time: float) -> Part:
        shown = int(np.searchsorted(self.appears, time))
        faces = self.own.faces[:shown]
        used = slice(faces.max() + 1 if len(faces) else shown)
        vertices = self.own.vertices[used] + (1 - time) * self.away[used]
        vertices += (1 - _eased(time, *_SURFACING)) * self.sunk[used]
        # An unborn vertex waits on its edge, at the front, so that faces open smoothly.
        late = np.flatnonzero(self.births[used] > time)
        parents = self.parents[late]
        share = (self.births[late] - time) / (self.births[late] - self.births[parents])
        vertices[late] += share[:, None] * (vertices[parents] - vertices[late])

        own = _eased(time, *_COLOURING)
        if own == 1:
            return _with_vertices(self.own, used, vertices, faces)
        colours = (1 - own) * self.colours[0, used] + own * self.colours[1, used] + 0.5
        return Part(vertices, faces, vertex_colours=colours.astype(np.uint8))


@dataclass(frozen=True, eq=False)
class _Flow:
    """Where each cell of one shape goes and when it appears, whatever mesh is drawn on it."""

    surface: Surface
    solid: Solid
    moves: np.ndarray  # (X, Y, Z, 3): to its place on the other shape
    lateness: np.ndarray

    def of(self, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A piece's `away`, `sunk` and `births`."""
        height = self.surface.to_cube(vertices)[:, 1].clip(-0.5, 0.5) + 0.5
        # What it stands on is whole by halfway, before the other's legs begin to go.
        growth = np.interp(height, (0, 1), _GROWTH) * self.solid.read(self.lateness, vertices)
        sunk = _SUNK_CELLS * self.solid.cell_size * self.solid.inward(vertices)
        return self.solid.read(self.moves, vertices), sunk, _FIRST_SEEN + _SWEEP * height + growth


@dataclass(frozen=True, eq=False)
class Morph:
    """With other `ends` of the same form, such as lighter ones, it needs no new fit."""

    ends: tuple[Shape, Shape]
    _flows: tuple[_Flow, _Flow] | None  # None between two that coincide
    _centres: np.ndarray
    _sizes: np.ndarray
    most_faces: int | None = None  # to which each mesh is subdivided, in order to bend

    def frame(self, time: float, unit: bool = False) -> Shape:
        """At 0 and 1, the very shapes that it was made from; its size and place go between theirs.

        With `unit`, every frame is in the unit cube about the origin instead, and about fills it.
        """
        time = float(np.clip(time, 0, 1))
        if time in (0, 1):
            return self._unit_ends[int(time)] if unit else self.ends[int(time)]
        mixed = self.ends[0].is_mesh != self.ends[1].is_mesh
        coloured = mixed or any(end.parts for end in self.ends)
        size = self._sizes[0] ** (1 - time) * self._sizes[1] ** time
        centre = size * ([1 - time, time] @ (self._centres / self._sizes[:, None]))
        parts = tuple(
            piece.at(own)
            for pieces, own in zip(self._pieces, (1 - time, time), strict=True)
            for piece in pieces
            if piece.appears[0] < own
        )
        reach = max(0.5, *(np.abs(part.vertices).max() for part in parts))
        for part in parts:
            np.divide(part.vertices, 2 * reach, out=part.vertices)
        vertices = np.vstack([part.vertices for part in parts], dtype=float)
        shape = Shape(vertices, joined_faces(parts), parts=parts if coloured else ())
        return shape if unit else shape.moved(_placing(centre, size))

    def ready(self) -> "Morph":
        """Does the work that the first frame would."""
        _ = self._pieces
        return self

    def in_true_colours(self) -> "Morph":
        """For files. Otherwise a material's colour is toned for the stage, as at the ends."""
        first, second = (
            replace(end, parts=tuple(map(colour_at_vertices, end.parts))) for end in self.ends
        )
        return replace(self, ends=(first, second))

    @cached_property
    def _unit_ends(self) -> list[Shape]:
        return _in_unit_cube(self.ends, self._centres, self._sizes)

    @cached_property
    def _pieces(self) -> list[list[_Piece]]:
        meshes = [drawn_parts(Item(subdivided(end, self.most_faces))) for end in self._unit_ends]
        colours = [[vertex_colours(part) for part in parts] for parts in meshes]
        sides: list[list[_Piece]] = [[], []]
        for own, other in ((0, 1), (1, 0)):
            places = np.vstack([part.vertices for part in meshes[other]])
            counterparts = KDTree(places, balanced_tree=False, compact_nodes=False)
            other_colours = np.vstack(colours[other])
            blended = range(1, 1 + min(_BLENDED if self._flows else 1, len(places)))
            for part, ours in zip(meshes[own], colours[own], strict=True):
                if self._flows:
                    away, sunk, births = self._flows[own].of(part.vertices)
                else:  # the second takes the first's place at halfway
                    away = sunk = np.zeros_like(part.vertices)
                    births = np.full(len(away), 0.5 - 1e-9 * other)
                nearest = counterparts.query(part.vertices + away, blended, eps=0.3)[1]
                both = np.array([other_colours[nearest].mean(axis=1), ours], np.float32)
                sides[own].append(_piece(part, away, sunk, births, both))
        return sides


def morph(first: Shape, second: Shape) -> Morph:
    """Between two upright shapes of a like kind, in any units. It takes a few seconds."""
    return fit_morph(first, second).ready()


def fit_morph(first: Shape, second: Shape) -> Morph:
    """The same, but its meshes are prepared only once a frame is asked for."""
    ends = skin(first), skin(second)
    boxes = np.array([box_of(end) for end in ends])
    centres, sizes = boxes.mean(axis=1), np.ptp(boxes, axis=1).max(axis=1)
    shapes = _in_unit_cube(ends, centres, sizes)
    if _covers(*shapes) and _covers(*shapes[::-1]):
        return Morph(ends, None, centres, sizes)
    a, b = ((prepare(shape), Solid.of(shape)) for shape in shapes)
    ours, theirs = a[0].samples, b[0].samples
    half = fit_warp(ours, theirs).partway(0.5)
    detail = fit_warp(ours.at(half(ours.points)), theirs.at(half(theirs.points, -1)), _DETAIL)
    flows = _flow(*a, *b, half, detail), _flow(*b, *a, half.partway(-1), detail.partway(-1))
    return Morph(ends, flows, centres, sizes)


def _in_unit_cube(ends: Sequence[Shape], centres: np.ndarray, sizes: np.ndarray) -> list[Shape]:
    return [
        end.moved(np.linalg.inv(_placing(centre, size)))
        for end, centre, size in zip(ends, centres, sizes, strict=True)
    ]


def _covers(shape: Shape, other: Shape) -> bool:
    """Whether it has a vertex wherever the other has one, and as much surface."""
    theirs = other.used_vertices()
    tree = KDTree(shape.used_vertices(), balanced_tree=False, compact_nodes=False)
    gaps = tree.query(theirs[spread_indices(len(theirs), SAMPLES)], 1, 0, 2, SAME_PLACE)[0]
    return np.isfinite(gaps).all() and shape.face_areas().sum() >= 0.98 * other.face_areas().sum()


def _flow(
    surface: Surface, solid: Solid, onto: Surface, other: Solid, half: Warp, detail: Warp
) -> _Flow:
    # The warps are smooth, so they are followed for the cells, however many vertices there are.
    shell = solid.cells & ~ndimage.binary_erosion(solid.cells)
    near = ndimage.binary_dilation(solid.cells, np.ones((3, 3, 3)))
    places = solid.from_cells(np.argwhere(near))
    there = onto.from_cube(half(detail(half(surface.to_cube(places)))))
    moves = np.zeros((*near.shape, 3), np.float32)
    moves[near] = there - places
    gaps = np.full(near.shape, np.inf)
    gaps[near] = other.read(signed_distances(other.cells), there)
    return _Flow(surface, solid, _spread(moves, near), _lateness(shell, gaps))


def _lateness(shell: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """For each cell, in 0..1: how far it is along the surface from where the other shape is."""
    seeds = shell & (gaps <= max(_TOUCHING_CELLS, gaps[shell].min()))
    steps = MCP_Geometric(np.where(shell, 1.0, np.inf)).find_costs(np.argwhere(seeds))[0]
    joined = np.isfinite(steps)
    steps = np.where(joined, steps, gaps)  # a loose piece has no path
    # Partly by rank, so that about as much surface appears in every frame.
    ranks = np.searchsorted(np.sort(steps[shell & ~seeds]), steps) / max((shell & ~seeds).sum(), 1)
    lateness = (steps / max(steps[shell].max(), 1) + ranks) / 2
    return ndimage.gaussian_filter(_spread(lateness, shell), 0.8)


def _spread(grid: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Every cell takes the value of the nearest known one."""
    return grid[tuple(ndimage.distance_transform_edt(~known, None, False, return_indices=True))]


def _piece(
    part: Part, away: np.ndarray, sunk: np.ndarray, births: np.ndarray, colours: np.ndarray
) -> _Piece:
    parents = np.arange(len(births))
    if len(part.faces):
        earliest = part.faces[np.arange(len(part.faces)), births[part.faces].argmin(axis=1)]
        sequence = births[earliest].argsort()
        faces, earliest = part.faces[sequence], earliest[sequence]
        used, first_use = np.unique(faces, return_index=True)
        parents[used] = earliest[first_use // 3]
        order, appears = used[first_use.argsort()], births[earliest]
    else:
        faces, order, appears = part.faces, births.argsort(), np.sort(births)
    numbers = np.zeros(len(births), np.int32)
    numbers[order] = np.arange(len(order))
    vertices, away, sunk = (each[order].astype(np.float32) for each in (part.vertices, away, sunk))
    own = _with_vertices(part, order, vertices, numbers[faces])
    parents = numbers[parents[order]]
    return _Piece(own, appears, away, sunk, births[order], parents, colours[:, order])


def _with_vertices(
    part: Part, kept: np.ndarray | slice, vertices: np.ndarray, faces: np.ndarray
) -> Part:
    colours, uv = (None if each is None else each[kept] for each in (part.vertex_colours, part.uv))
    return Part(vertices, faces, part.colour, colours, uv, part.texture)


def _placing(centre: np.ndarray, size: float) -> np.ndarray:
    matrix = np.diag([size, size, size, 1.0])
    matrix[:3, 3] = centre
    return matrix


def _eased(time: float, start: float, end: float) -> float:
    share = min(max((time - start) / (end - start), 0.0), 1.0)
    return share * share * (3 - 2 * share)
