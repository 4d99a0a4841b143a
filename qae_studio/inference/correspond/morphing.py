"""One real mesh turning into another.

Both are bent onto the same shape between them. The second surfaces from just under the first, and
its parts that the first lacks grow out from where they are attached; the first leaves the same way.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.graph import MCP_Geometric

from qae_studio.geometry.distance import Solid, signed_distances, skin
from qae_studio.geometry.shape import Part, Shape
from qae_studio.inference.correspond.subdividing import joined_faces, subdivided
from qae_studio.inference.correspond.surfaces import SAMPLES, Surface, box_of, prepare
from qae_studio.render.look import drawn_parts, open_texture
from qae_studio.render.raster import CLAY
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
_BAKED_SIDE = 256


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
class Morph:
    ends: tuple[Shape, Shape]
    _pieces: tuple[list[_Piece], list[_Piece]]
    _centres: np.ndarray
    _sizes: np.ndarray

    def frame(self, time: float, unit: bool = False) -> Shape:
        """At 0 and 1, the very shapes that it was made from; its size and place go between theirs.

        With `unit`, every frame is about the origin instead, with a longest side of about 1.
        """
        time = float(np.clip(time, 0, 1))
        if time in (0, 1):
            end = int(time)
            back = np.linalg.inv(_placing(self._centres[end], self._sizes[end]))
            return skin(self.ends[end]).moved(back) if unit else self.ends[end]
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
        vertices = np.vstack([part.vertices for part in parts], dtype=float)
        shape = Shape(vertices, joined_faces(parts), parts=parts if coloured else ())
        return shape if unit else shape.moved(_placing(centre, size))


@dataclass(frozen=True, eq=False)
class _Side:
    """One of the two shapes, about the origin and with a longest side of 1."""

    surface: Surface
    solid: Solid
    parts: list[Part]
    colours: list[np.ndarray]  # (V, 3) for each part

    @classmethod
    def of(cls, shape: Shape) -> "_Side":
        parts = drawn_parts(Item(subdivided(shape)))
        return cls(prepare(shape), Solid.of(shape), parts, [_vertex_colours(p) for p in parts])


def morph(first: Shape, second: Shape) -> Morph:
    """Between two upright shapes of a like kind, in any units. It takes a few seconds."""
    ends = skin(first), skin(second)
    boxes = np.array([box_of(end) for end in ends])
    centres, sizes = boxes.mean(axis=1), np.ptp(boxes, axis=1).max(axis=1)
    a, b = (
        _Side.of(end.moved(np.linalg.inv(_placing(centre, size))))
        for end, centre, size in zip(ends, centres, sizes, strict=True)
    )
    ours, theirs = a.surface.samples, b.surface.samples
    half = fit_warp(ours, theirs).partway(0.5)
    detail = fit_warp(ours.at(half(ours.points)), theirs.at(half(theirs.points, -1)), _DETAIL)
    pieces = _pieces(a, b, half, detail), _pieces(b, a, half.partway(-1), detail.partway(-1))
    return Morph(ends, pieces, centres, sizes)


def _pieces(own: _Side, other: _Side, half: Warp, detail: Warp) -> list[_Piece]:
    # The warps are smooth, so they are followed for the cells, however many vertices there are.
    shell = own.solid.cells & ~ndimage.binary_erosion(own.solid.cells)
    near = ndimage.binary_dilation(own.solid.cells, np.ones((3, 3, 3)))
    places = own.solid.from_cells(np.argwhere(near))
    there = other.surface.from_cube(half(detail(half(own.surface.to_cube(places)))))
    moves = np.zeros((*near.shape, 3), np.float32)
    moves[near] = there - places
    moves = _spread(moves, near)

    gaps = np.full(near.shape, np.inf)
    gaps[near] = other.solid.read(signed_distances(other.solid.cells), there)
    lateness = _lateness(shell, gaps)
    other_vertices = np.vstack([part.vertices for part in other.parts])
    other_colours = np.vstack(other.colours)
    counterparts = KDTree(other_vertices, balanced_tree=False, compact_nodes=False)

    pieces = []
    for part, colours in zip(own.parts, own.colours, strict=True):
        vertices = part.vertices
        away = own.solid.read(moves, vertices)
        height = own.surface.to_cube(vertices)[:, 1].clip(-0.5, 0.5) + 0.5
        # What it stands on is whole by halfway, before the other's legs begin to go.
        growth = np.interp(height, (0, 1), _GROWTH) * own.solid.read(lateness, vertices)
        births = _FIRST_SEEN + _SWEEP * height + growth
        sunk = _SUNK_CELLS * own.solid.cell_size * own.solid.inward(vertices)
        theirs = other_colours[counterparts.query(vertices + away, eps=1)[1]]
        pieces.append(_piece(part, away, sunk, births, np.array([theirs, colours], np.float32)))
    return pieces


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


def _vertex_colours(part: Part) -> np.ndarray:
    """As it is drawn, with any texture baked in."""
    colours = part.vertex_colours
    image = open_texture(part.texture, _BAKED_SIDE) if part.texture else None
    if image is not None and part.uv is not None:
        u, v = (np.nan_to_num(part.uv, posinf=0, neginf=0) % 1 * np.subtract(image.size, 1e-6)).T
        texels = np.asarray(image)[::-1][v.astype(int), u.astype(int)]
        return texels if colours is None else texels * (colours / 255)
    return np.tile(255 * np.array(CLAY), (len(part.vertices), 1)) if colours is None else colours


def _placing(centre: np.ndarray, size: float) -> np.ndarray:
    matrix = np.diag([size, size, size, 1.0])
    matrix[:3, 3] = centre
    return matrix


def _eased(time: float, start: float, end: float) -> float:
    share = min(max((time - start) / (end - start), 0.0), 1.0)
    return share * share * (3 - 2 * share)
