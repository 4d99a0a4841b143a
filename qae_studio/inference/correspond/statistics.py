"""How the shapes of a collection vary: their mean, and the main ways in which they leave it.

Size is set aside: every shape is taken about the centre of its box, with a diagonal of 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from qae_studio.errors import UsageError
from qae_studio.geometry.distance import interpolated
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond.carrying import carry_to_all
from qae_studio.inference.correspond.spaces import Placed
from qae_studio.inference.correspond.subdividing import subdivided
from qae_studio.transforms.warps import REACH

_FIELD_SIDE = 21
_PEERS, _PROBES = 16, 300
_SPARE_POINTS = 1.5  # times as many are tried, and those that most shapes have are kept
_SAME = 1e-4  # of the diagonal: a mode that moves less is rounding


@dataclass(frozen=True, eq=False)
class Bending:
    """One member's real mesh, subdivided, and ready to follow sliders."""

    mesh: Shape
    to_mean: np.ndarray  # (V, 3), in the member's own units
    modes: np.ndarray  # (M, V, 3), for one standard deviation
    distances: np.ndarray  # (V,): of each vertex from the mean, in diagonals

    def bent(self, deviations: Sequence[float] = (), from_mean: bool = False) -> Shape:
        """Moved along the first few modes: from where it is, or from the mean."""
        amounts = np.asarray(deviations, np.float32)
        vertices = self.mesh.vertices + np.tensordot(amounts, self.modes[: len(amounts)], 1)
        vertices = vertices + self.to_mean if from_mean else vertices
        own = np.split(vertices, np.cumsum([len(part.vertices) for part in self.mesh.parts]))
        parts = tuple(replace(p, vertices=v) for p, v in zip(self.mesh.parts, own, strict=False))
        return replace(self.mesh, vertices=vertices, parts=parts)


@dataclass(frozen=True, eq=False)
class Statistics:
    members: tuple[Placed, ...]
    points: np.ndarray  # (N, P, 3): the same P points on each real surface, in its own coordinates
    aligned: np.ndarray  # (N, P, 3): the same, about the middle of its box, in diagonals
    quality: np.ndarray  # (N, P)
    flagged: np.ndarray  # (N, P)
    shares: np.ndarray  # (M,): of the whole variance, largest first
    scores: np.ndarray  # (N, M): where each shape is along each mode, in standard deviations
    distances: np.ndarray  # (N,): the root mean square of its points' from the mean, in diagonals
    typical: int  # the member whose mesh, bent to the mean, best stands for the mean shape

    def bending(self, member: int, shape: Shape | None = None, faces: int | None = None) -> Bending:
        """`shape` is that member as it was prepared, if it is wanted with its colours."""
        placed = self.members[member]
        mesh, size = subdivided(shape or placed.surface.shape, faces), placed.surface.diagonal
        cells = (placed.to_reference(mesh.vertices) / REACH + 1) / 2 * (_FIELD_SIDE - 1)
        # Both ends are read from the lattice, so that its coarseness cancels.
        to_mean = interpolated(self._fields[0] - _field(placed), cells)
        modes = np.array([interpolated(field, cells) for field in self._fields[1:]], np.float32)
        modes = size * modes.reshape(-1, *to_mean.shape)
        return Bending(mesh, size * to_mean, modes, np.linalg.norm(to_mean, axis=1))

    def mean_shape(self) -> Shape:
        return self.bending(self.typical).bent(from_mean=True)

    @cached_property
    def _fields(self) -> np.ndarray:
        """Over the reference space, the mean and then each mode: blends of the members' warps."""
        count = len(self.members)
        blends = np.column_stack([np.full(count, 1 / count), self.scores / (count - 1)])
        fields = np.zeros((blends.shape[1], *(_FIELD_SIDE,) * 3, 3))
        for blend, member in zip(blends, self.members, strict=True):
            fields += np.multiply.outer(blend, _field(member))
        return fields


def statistics(members: Sequence[Placed], points: int = 512, modes: int = 8) -> Statistics:
    """Of shapes in one reference space. There are fewer modes where fewer describe them all."""
    if len(members) < 2:
        raise UsageError("statistics need at least two shapes")
    typical = _typical(members)
    source = members[typical]
    tried = source.surface.from_cube(source.surface.samples.points[: int(_SPARE_POINTS * points)])
    matches = carry_to_all(tried, source, members)
    quality = np.array([each.quality for each in matches])
    kept = np.sort((-quality.mean(axis=0)).argsort(kind="stable")[:points])
    landed = np.array([each.points[kept] for each in matches])
    flagged = np.array([each.flagged[kept] for each in matches])

    unit = np.array([_unit(member, own) for member, own in zip(members, landed, strict=True)])
    offsets = (unit - unit.mean(axis=0)).reshape(len(members), -1) / np.sqrt(len(kept))
    directions, sizes, _ = np.linalg.svd(offsets, full_matrices=False)
    count = min(modes, int((sizes > _SAME * np.sqrt(len(members))).sum()))
    scores = directions[:, :count] * np.sqrt(len(members) - 1)
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(count)])  # on any machine
    shares = sizes[:count] ** 2 / np.square(sizes).sum()
    distances = np.linalg.norm(offsets, axis=1)
    return Statistics(
        tuple(members), landed, unit, quality[:, kept], flagged, shares, scores, distances, typical
    )


def _typical(members: Sequence[Placed]) -> int:
    """The one that has the parts that most have, and few others."""
    trees = [KDTree(member.samples.points) for member in members]
    peers = [trees[index] for index in spread_indices(len(trees), _PEERS)]

    def apart(a: KDTree, b: KDTree) -> float:
        return np.square(a.query(b.data[:_PROBES])[0]).mean()

    return int(np.argmin([sum(apart(a, b) + apart(b, a) for b in peers) for a in trees]))


def _unit(member: Placed, points: np.ndarray) -> np.ndarray:
    return (points - member.surface.centre) / member.surface.diagonal


def _field(member: Placed) -> np.ndarray:
    """(S, S, S, 3): where a lattice over the reference space is, round this member."""
    lattice = np.moveaxis(np.indices((_FIELD_SIDE,) * 3), 0, -1) / (_FIELD_SIDE - 1)
    places = member.from_reference(REACH * (2 * lattice.reshape(-1, 3) - 1))
    return _unit(member, places).reshape(lattice.shape)
