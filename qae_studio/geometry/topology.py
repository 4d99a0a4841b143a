"""How the triangles of a soup meet: its connected pieces, its creases and its open borders."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.shape import Shape

_CREASE_COSINE = np.cos(np.radians(32))
_MOST_FACES, _CELLS = 400_000, 256


class Topology:
    """Vertices at one place count as one. A side is numbered 3 × its face + its first corner."""

    def __init__(self, mesh: Shape) -> None:
        names = _named(mesh.vertices - mesh.vertices[mesh.faces[0, 0]])
        places, welded = np.unique(names, return_inverse=True)
        self._mesh, self._places, self._corners = mesh, len(places), welded[mesh.faces]
        a, b, c = (mesh.vertices[corner].T for corner in mesh.faces.T)
        crossed = np.cross(b - a, c - a, axis=0)
        self.areas = np.sqrt(np.square(crossed).sum(axis=0)) / 2
        self.normals = (crossed / np.maximum(2 * self.areas, 1e-300)).T

    @cached_property
    def pieces(self) -> np.ndarray:
        """(F,): the number of each face's connected piece."""
        starts, ends = self._corners[:, :2].ravel(), self._corners[:, 1:].ravel()
        links = np.ones(len(starts), bool), (starts, ends)
        graph = scipy.sparse.coo_array(links, (self._places,) * 2)
        _, pieces = scipy.sparse.csgraph.connected_components(graph, directed=False)
        return pieces[self._corners[:, 0]]

    @cached_property
    def creases(self) -> np.ndarray:
        """One side for each edge where the surface bends sharply or ends, in the faces' order."""
        sides = np.flatnonzero(np.repeat(self.areas > 0, 3))
        starts, ends = self._corners.ravel()[sides], self._corners[:, [1, 2, 0]].ravel()[sides]
        edges = np.minimum(starts, ends) * self._places + np.maximum(starts, ends)
        order = np.argsort(edges, kind="stable")
        sides, again = sides[order], np.diff(edges[order]) == 0
        normals = self.normals[sides // 3]
        # Winding means nothing in a soup, so only the angle between the planes counts.
        bent = again & (np.abs(np.einsum("ij,ij->i", normals[1:], normals[:-1])) < _CREASE_COSINE)
        first = np.flatnonzero(np.r_[True, ~again])
        alone = np.diff(first, append=len(sides)) == 1
        return np.sort(sides[first[alone | np.logical_or.reduceat(np.r_[bent, False], first)]])

    def ends(self, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two ends (N, 3) of each side."""
        faces, vertices = self._mesh.faces, self._mesh.vertices
        face, corner = np.divmod(sides, 3)
        return vertices[faces[face, corner]], vertices[faces[face, (corner + 1) % 3]]


def coarsened(mesh: Shape) -> Shape:
    """A dense mesh with the vertices of each small cell merged into one of them."""
    if len(mesh.faces) <= _MOST_FACES:
        return mesh
    some = mesh.vertices[mesh.faces[spread_indices(len(mesh.faces), 10_000), 0]]
    low, high = np.quantile(some, (0.01, 0.99), axis=0)  # a far speck must not set the size
    cell = (high - low).max() / _CELLS
    if not cell:
        return mesh
    names = _named(np.rint((mesh.vertices - (low + high) / 2) / cell))
    _, first, merged = np.unique(names, return_index=True, return_inverse=True)
    a, b, c = corners = merged.astype(np.int32)[mesh.faces].T
    faces = corners.T[(a != b) & (b != c) & (c != a)]
    return replace(mesh, vertices=mesh.vertices[first], faces=faces, parts=())


def _named(points: np.ndarray) -> np.ndarray:
    """One number for each place, which is far quicker to sort than three."""
    x, y, z = points.T
    return x + np.pi * y + np.e**2 * z
