"""A finite group of the user's own, from functions or from matrices."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from qae_studio.transforms.checks import ArgumentError
from qae_studio.transforms.family import FiniteFamily

Action = Callable[[Tensor], Tensor]

_MOST_COMPARED = 1024  # entries of an input, to tell its transformations apart
_SAME = 0.02  # two values from 0 to 1, even at half precision


class FiniteGroup(FiniteFamily):
    """Functions, each of which takes a batch to a batch of the same shape; or square matrices.

        FiniteGroup([lambda x: x, lambda x: x.flip(-1)])
        FiniteGroup([np.eye(3), np.diag([-1, 1, 1])])

    Matrices act on the last axis, so on vectors (B, D) or points (B, N, D); see also `on_grids`.
    A member is an index into the list, which must hold the identity.

    The first use tries the functions on noise, and warns if they do not form a group.
    `check=False` is for those that only nearly do, such as rotations that interpolate.
    """

    def __init__(self, elements: Sequence[Action] | ArrayLike, *, check: bool = True) -> None:
        if isinstance(elements, Sequence) and any(map(callable, elements)):
            if not all(map(callable, elements)):
                raise ArgumentError("a group's elements must be all functions or all matrices")
            actions: list = list(elements)
        else:
            actions = [partial(_on_vectors, matrix=each) for each in _matrices(elements)]
        super().__init__(len(actions))
        self._actions, self._unchecked, self._identity = actions, check, 0

    @classmethod
    def on_grids(cls, matrices: ArrayLike, *, check: bool = True) -> "FiniteGroup":
        """D×D matrices that swap and flip the last D axes of pictures or voxels, exactly."""
        signs = _matrices(matrices).round(6)
        orthogonal = (signs @ signs.mT == np.eye(signs.shape[1])).all()
        if not (orthogonal and np.isin(signs, (-1, 0, 1)).all()):
            raise ArgumentError(
                "on a grid, a matrix can only swap and flip axes; give functions for other turns"
            )
        return cls([partial(_on_grids, matrix=each) for each in signs], check=check)

    def identity(self, count: int) -> Tensor:
        return super().identity(count) + self._identity

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        return self.orbit(inputs)[torch.arange(len(inputs), device=inputs.device), members]

    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return self.squared_errors(inputs, targets).argmin(dim=1)

    def orbit(self, inputs: Tensor, members: Tensor | None = None) -> Tensor:
        if self._unchecked and not inputs.is_meta:
            self._check(inputs)
        views = self._views(inputs)
        return views if members is None else views[:, members]

    def squared_errors(self, inputs: Tensor, targets: Tensor) -> Tensor:
        differences = self.orbit(inputs) - targets[:, None]
        return differences.square().reshape(len(inputs), self.order, -1).mean(dim=2)

    def _views(self, inputs: Tensor) -> Tensor:
        views = [action(inputs) for action in self._actions]
        for index, view in enumerate(views):
            got = tuple(view.shape) if torch.is_tensor(view) else type(view).__name__
            if got != inputs.shape:
                raise ArgumentError(
                    f"element {index} of the group must keep the shape {tuple(inputs.shape)}, "
                    f"but gives {got}"
                )
        return torch.stack(views, dim=1)

    @torch.no_grad()
    def _check(self, like: Tensor) -> None:
        random = torch.Generator().manual_seed(0)
        drawn = torch.rand(2, *like.shape[1:], generator=random, device="cpu")
        noise = drawn.to(like.device, like.dtype if like.is_floating_point() else torch.float32)
        # Two inputs, so that a function that mixes up the batch shows.
        views = self._views(noise)
        if not torch.allclose(views[:1], self._views(noise[:1]), atol=_SAME):
            raise ArgumentError("a group must act on each input by itself, not on the first axis")
        orbit = views[0]
        entries = torch.randperm(orbit[0].numel(), generator=random)[:_MOST_COMPARED]
        compared = orbit.reshape(self.order, -1)[:, entries]

        def found(view: Tensor) -> Tensor:
            return (compared - view.flatten()[entries]).abs().amax(dim=1) < _SAME

        if not (unmoved := found(noise[0])).any():
            raise ArgumentError("a group must hold the identity, such as `lambda x: x`")
        if not all(found(view).any() for action in self._actions for view in action(orbit)):
            warnings.warn(
                "these transformations do not form a group: two in a row can give one that is not "
                "listed, so pooling and the loss are not quite invariant",
                stacklevel=2,
            )
        self._unchecked, self._identity = False, int(unmoved.int().argmax())


def _matrices(given: object) -> np.ndarray:
    try:
        matrices = np.array([np.asarray(each, float) for each in given])  # type: ignore[attr-defined]
    except (TypeError, ValueError):
        matrices = np.empty(0)
    if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2] or not matrices.size:
        raise ArgumentError(
            "a group is a list of functions, or of square matrices of one size, such as "
            f"[lambda x: x, lambda x: x.flip(-1)]; not {given!r:.60}"
        )
    if not np.isfinite(matrices).all():
        raise ArgumentError("a group's matrices must hold no NaN or infinity")
    return matrices


def _on_vectors(inputs: Tensor, matrix: np.ndarray) -> Tensor:
    if inputs.dim() < 2 or inputs.shape[-1] != len(matrix):
        raise ArgumentError(
            f"these matrices act on a last axis of {len(matrix)}, not on {tuple(inputs.shape)}; "
            "for pictures or voxels, use FiniteGroup.on_grids"
        )
    return inputs @ inputs.new_tensor(matrix.T)


def _on_grids(inputs: Tensor, matrix: np.ndarray) -> Tensor:
    if (first := inputs.dim() - len(matrix)) < 1:
        raise ArgumentError(
            f"expected a batch of grids with {len(matrix)} axes, not {tuple(inputs.shape)}"
        )
    order, flipped = np.abs(matrix).argmax(axis=1), np.flatnonzero(matrix.sum(axis=1) < 0)
    return inputs.permute(*range(first), *(order + first).tolist()).flip((flipped + first).tolist())
