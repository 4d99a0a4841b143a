"""What the quotient loss needs from a set of transformations."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn

from qae_studio.transforms.checks import ArgumentError


@runtime_checkable
class Family(Protocol):
    """A member is a row of a tensor: an index in a finite family, or its coefficients."""

    def identity(self, count: int) -> Tensor:
        """The member that moves nothing, `count` times."""

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        """Each input under its own member."""

    def sample(self, count: int, random: np.random.Generator) -> Tensor:
        """Different members, to pool over."""

    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """For each input, the member that brings it closest to its target."""


@dataclass(frozen=True, eq=False)
class Group:
    """Finitely many rotations, of which the first is the identity."""

    rotations: np.ndarray  # (order, 3, 3)
    product: np.ndarray  # rotations[product[a, b]] == rotations[a] @ rotations[b]

    @property
    def order(self) -> int:
        return len(self.rotations)

    @cached_property
    def inverse(self) -> np.ndarray:
        return self.product.argmin(axis=1)

    @cached_property
    def yaws(self) -> np.ndarray:
        """The members that keep +Y up."""
        return np.flatnonzero(self.rotations[:, 1, 1] == 1)


class FiniteFamily(nn.Module, ABC):
    """A family whose members are indices, so that all can be tried. Its tables follow `.to`."""

    members: Tensor

    def __init__(self, order: int, **tables: Tensor) -> None:
        super().__init__()
        self.order = order
        for name, table in (tables | {"members": torch.arange(order)}).items():
            self.register_buffer(name, table, persistent=False)

    def identity(self, count: int) -> Tensor:
        return self.members.new_zeros(count)

    def sample(self, count: int, random: np.random.Generator) -> Tensor:
        return self.members.new_tensor(random.permutation(self.order)[:count])

    @abstractmethod
    def transform(self, inputs: Tensor, members: Tensor) -> Tensor: ...

    @abstractmethod
    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor: ...

    @abstractmethod
    def orbit(self, inputs: Tensor, members: Tensor | None = None) -> Tensor:
        """(B, G, ...): each input under each of the members, or of all."""

    @abstractmethod
    def squared_errors(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """(B, order): the mean squared difference between each transformation and the target."""


def check_size(inputs: Tensor, *size: int) -> Tensor:
    """For a family whose tables fit inputs of one size, and would scramble any other."""
    if inputs.shape[1:] != size:
        raise ArgumentError(f"this family acts on inputs of {size}, not {tuple(inputs.shape[1:])}")
    return inputs


def orbit_of(family: Family, inputs: Tensor, members: Tensor) -> Tensor:
    """(B, G, ...): each input under each of the members."""
    if isinstance(family, FiniteFamily):
        return family.orbit(inputs, members)
    each = members.repeat(len(inputs), *[1] * (members.dim() - 1))
    moved = family.transform(inputs.repeat_interleave(len(members), dim=0), each)
    return moved.unflatten(0, (len(inputs), -1))
