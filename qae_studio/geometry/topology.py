"""How the triangles of a soup meet: its connected pieces, its creases and its open borders."""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qae_studio.geometry.shape import Shape

_CREASE_COSINE = np.cos(np.radians(32))


class Topology:
    """Vertices at one place count as one. A side is numbered 3 × its face + its first corner."""

    def __init__(self, mesh: Shape) -> None:
        x, y, z = (mesh.vertices - mesh.vertices[mesh.faces[0, 0]]).T
        places, welded = np.unique(x + np.pi * y + np.e**2 * z, return_inverse=True)
        self._mesh, self._places, self._corners = mesh, len(places), welded[mesh.faces]
        a, b, c = (mesh.vertices[corner].T for corner in mesh.faces.T)
        crossed = np.cross(b - a, c - a, axis=0)
        self.areas = np.sqrt(np.square(crossed).sum(axis=0)) / 2
        self.normals = (crossed / np.maximum(2 * self.areas, 1e-300)).T

    @cached_property
    def pieces(self) -> np.ndarray:
        """(F,): the number of each face's connected piece."""
        starts, ends = self._corners[:, :2].ravel(), self._corners[:, 1:].ravel()
        graph = coo_array((np.ones(len(starts), bool), (starts, ends)), (self._places,) * 2)
        return connected_components(graph, directed=False)[1][self._corners[:, 0]]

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
