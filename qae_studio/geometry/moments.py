"""Exact moments of a surface, which do not depend on how it is cut into triangles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qae_studio.geometry.shape import Shape

# Dunavant's rule, exact to degree 4: a weight, and a share of two corners. Each counts three ways.
_RULE = (0.223381589678011, 0.445948490915965), (0.109951743655322, 0.091576213509771)
_HASH = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_NOISE = np.array([0.008, 0.008, 0.06, 0.03, 0.02])  # what rounding a file may do to each of a key


class Moments(NamedTuple):
    centre: np.ndarray
    spread: float  # the root mean square distance from the centre
    axes: np.ndarray  # a rotation whose columns are the principal axes
    # Thickness, breadth, area, and two higher moments. They are the same in any pose and scale,
    # and those of two copies differ by less than 1.
    key: np.ndarray


def moments_of(shape: Shape) -> Moments:
    """Of a mesh, or of the points of a shape that has no area."""
    mesh = Shape(shape.vertices.astype(float), _single_sided(shape))
    areas = mesh.face_areas()
    area = areas.sum()

    def samples() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if not area:
            points = mesh.used_vertices()
            yield np.full(len(points), 1 / len(points)), points
            return
        corners = mesh.vertices[mesh.faces.T]
        total = corners.sum(axis=0)
        for weight, share in _RULE:
            for corner in corners:
                yield areas * (weight / area), share * total + (1 - 3 * share) * corner

    centre = np.sum([weights @ points for weights, points in samples()], axis=0)
    second, third, fourth = np.zeros((3, 3)), np.zeros(3), 0.0
    for weights, points in samples():
        offsets = points - centre
        squares = np.einsum("nd,nd->n", offsets, offsets)
        second += (offsets.T * weights) @ offsets
        third += (weights * squares) @ offsets
        fourth += (weights * squares) @ squares
    variances, axes = np.linalg.eigh(second)
    spread = float(np.sqrt(variances.sum()))
    key = (
        *np.sqrt(variances[:2].clip(min=0)) / spread,
        np.log(area / spread**2 + 0.01),
        np.log(fourth / spread**4),
        np.linalg.norm(third) / spread * spread**2 / fourth,
    )
    return Moments(centre, spread, axes * np.sign(np.linalg.det(axes)), key / _NOISE)


def _single_sided(shape: Shape) -> np.ndarray:
    """Each triangle once: some programs write both of its sides, and others drop one."""
    bits = (shape.vertices.astype(float) + 0.0).view(np.uint64)
    places = ((bits ^ bits >> 32) * _HASH).sum(axis=1)
    places = (places ^ places >> 29) * _HASH[0]
    return shape.faces[np.unique(places[shape.faces].sum(axis=1), return_index=True)[1]]
