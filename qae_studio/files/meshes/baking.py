"""Handing a turn down a tree of nodes until it reaches the vertices.

Each node gets a *change*: the matrix that is applied to whatever lies in its own coordinates. With
`outer` its parent's change, its matrix becomes `outer @ local @ inv(change)`. The product along any
way down is then the turn times the old one, whichever changes are chosen, so they are chosen to
leave the nodes as they were.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.patching import not_baked

_NOISE = 1e-5  # of matrices that were stored in single precision
_FLATTEST = 1e-4


class CannotBake(Exception):
    """What would be lost. It is raised before anything is changed."""


@contextmanager
def unless_impossible(note: Callable[[str], None]) -> Iterator[None]:
    """Baking reads more of a file than its shape needs. A fault there must not cost the copy."""
    try:
        yield
    except CannotBake as obstacle:
        note(not_baked(str(obstacle)))
    except (Refusal, ValueError, LookupError, TypeError):
        note(not_baked("some of the data that would have to turn is damaged"))


def affine(linear: np.ndarray) -> np.ndarray:
    """4×4, and without a shift."""
    matrix = np.eye(4)
    matrix[:3, :3] = linear[:3, :3]
    return matrix


def scales(matrix: np.ndarray) -> np.ndarray:
    return np.linalg.norm(matrix[:3, :3], axis=0)


def axes(matrix: np.ndarray) -> np.ndarray:
    """3×3: its rotation, if it is not sheared."""
    return matrix[:3, :3] / scales(matrix)


def is_close(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.abs(first - second).max() <= _NOISE * np.abs(second).max())


def is_same_change(first: np.ndarray, second: np.ndarray) -> bool:
    return is_close(first[:3, :3], second[:3, :3]) and is_close(first[:3, 3], second[:3, 3])


def is_sheared(matrix: np.ndarray) -> bool:
    return not is_close(axes(matrix).T @ axes(matrix), np.eye(3))


def keeps_angles(matrix: np.ndarray) -> bool:
    return not is_sheared(matrix) and is_close(scales(matrix), scales(matrix)[[1, 2, 0]])


def swap_of(rotation: np.ndarray) -> np.ndarray | None:
    """3×3: how a quarter turn swaps scale factors. None for any other matrix."""
    swap = np.abs(rotation).round()
    is_swap = np.array_equal(swap @ swap.T, np.eye(3)) and is_close(np.abs(rotation), swap)
    return swap if is_swap else None


def directions(vectors: np.ndarray, change: np.ndarray, *, are_normals: bool) -> np.ndarray:
    """Normals or tangents under a change, as long as they were."""
    vectors, linear = vectors.astype(float), change[:3, :3]
    if keeps_angles(change):
        return vectors @ axes(change).T
    moved = vectors @ (np.linalg.inv(linear) if are_normals else linear.T)
    before, after = (np.linalg.norm(each, axis=1, keepdims=True) for each in (vectors, moved))
    return moved * before / np.where(after > 0, after, 1)


def _tidied(matrix: np.ndarray) -> np.ndarray:
    """Without the noise of an inverse, which would hide a quarter turn."""
    linear = matrix[:3, :3]
    linear[np.abs(linear) < 1e-12 * np.abs(linear).max()] = 0
    linear[:] = np.where(np.abs(np.abs(linear) - 1) < 1e-12, linear.round(), linear)
    return matrix + 0.0


class Changes:
    """Chooses the changes. Nodes that hold the same mesh must share one."""

    def __init__(self, uses: Iterable[Hashable]) -> None:
        """`uses` has each mesh once for every node that holds it."""
        self._uses = Counter(uses)
        self.of_held: dict[Hashable, np.ndarray] = {}

    def choose(
        self,
        outer: np.ndarray,
        local: np.ndarray,
        held: Sequence[Hashable] = (),
        *,
        is_aimed: bool = False,
        is_pivot: bool = False,
        wanted: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A node's change, and its new matrix.

        The axes of an aimed node, such as a camera or a bone, turn with the shape. A pivot's origin
        moves with it, as does any that is not at its parent's. `wanted` is a rotation and scale to
        give the node in place of its own.
        """
        if not abs(np.linalg.det(axes(local))) > _FLATTEST or np.linalg.cond(local[:3, :3]) > 1e12:
            raise CannotBake("one of its objects is scaled to nothing")
        moved = outer @ local
        asked = [self.of_held[each] for each in held if each in self.of_held]
        if is_aimed:
            asked.append(affine(np.cbrt(np.linalg.det(outer)) * np.eye(3)))
        if not asked:
            kept = affine(_with_swapped_scale(outer, local) if wanted is None else wanted)
            is_pivot |= bool(local[:3, 3].any()) or any(self._uses[each] > 1 for each in held)
            asked.append(_tidied(np.linalg.solve(kept, affine(moved) if is_pivot else moved)))
        change = asked[0]
        if not all(is_same_change(each, change) for each in asked):
            raise CannotBake("a mesh that several objects share would have to turn in two ways")
        new = _tidied(moved @ np.linalg.inv(change))
        if is_sheared(new) and not is_sheared(local):
            raise CannotBake("one of its stretched objects would need a shear")
        if np.allclose(new[:3, :3], local[:3, :3], rtol=0, atol=1e-11 * scales(local)):
            new[:3, :3] = local[:3, :3]
        if np.abs(new[:3, 3]).max() < 1e-12 * np.abs(moved[:3, 3]).max():  # it went on down
            new[:3, 3] = 0
        self.of_held |= dict.fromkeys(held, change)
        return change, new


def _with_swapped_scale(outer: np.ndarray, local: np.ndarray) -> np.ndarray:
    """After a quarter turn, an object is stretched along another axis; its mesh need not be."""
    rotation = axes(local)
    swap = swap_of(np.linalg.solve(rotation, axes(outer) @ rotation))
    if swap is None or keeps_angles(local) or not keeps_angles(outer):
        return local
    return rotation * (swap @ scales(local))
