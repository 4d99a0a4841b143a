"""The paper's equations, as torch parts for any network. The studio trains with these too.

    group = FiniteGroup([lambda x: x, lambda x: x.flip(-1)])
    encoder = OrbitPooling(encoder, group)
    loss = quotient_loss(decoder(encoder(x)), x, group)

The first axis of every tensor is the batch. Numbers in brackets are those of the equations in Mehr
et al., "Manifold Learning in Quotient Spaces", CVPR 2018.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.planar import STEPS
from qae_studio.transforms.checks import ArgumentError, require
from qae_studio.transforms.family import Family, FiniteFamily, orbit_of
from qae_studio.transforms.finite import Action, FiniteGroup
from qae_studio.transforms.planar import PlanarRotations

__all__ = [
    "Family",
    "FiniteGroup",
    "OrbitPooling",
    "closest_member",
    "cube_rotations",
    "mirror",
    "orbit_pool",
    "planar_rotations",
    "quotient_loss",
    "reconstruction_loss",
]

GroupLike = Family | Sequence[Action] | np.ndarray | Tensor
Distance = str | Callable[[Tensor, Tensor], Tensor]
Reduction = Literal["mean", "sum", "none"]

_DISTANCES: dict[str, Callable[..., Tensor]] = {
    "mse": functional.mse_loss,
    "squared": functional.mse_loss,
    "l1": functional.l1_loss,
    "cross-entropy": functional.binary_cross_entropy_with_logits,
}


def reconstruction_loss(
    output: Tensor, target: Tensor, distance: Distance = "mse", reduction: Reduction = "mean"
) -> Tensor:
    """(1), a plain autoencoder's loss: d(x, g ∘ f(x)).

    `distance` is "mse", "l1", "cross-entropy" (binary, and `output` is then logits), or a function
    of (output, target) whose result keeps the batch axis. An input's distance is the mean over its
    entries; `reduction` is over the batch, and "none" gives (B,).
    """
    _check_pair(output, target, distance)
    require({'reduction must be "mean", "sum" or "none"': reduction in get_args(Reduction)})
    if isinstance(distance, str):
        if reduction == "mean":
            return _DISTANCES[distance](output, target)
        distance = partial(_DISTANCES[distance], reduction="none")
    entries = distance(output, target)
    if not torch.is_tensor(entries) or entries.shape[:1] != output.shape[:1]:
        raise ArgumentError('a distance must keep the batch axis: give it reduction="none"')
    each = entries.reshape(len(entries), -1).mean(dim=1)
    return each if reduction == "none" else each.sum() if reduction == "sum" else each.mean()


@torch.no_grad()
def closest_member(
    output: Tensor, target: Tensor, group: GroupLike, distance: Distance = "mse"
) -> Tensor:
    """For each target x, the h that reaches the infimum of d(h.x, output) in (2).

    `group.transform(target, closest_member(...))` aligns the targets, as in section 4.3.
    """
    _check_pair(output, target, distance)
    family, target = as_family(group), _floating(target, output)
    if isinstance(family, FiniteGroup):  # (5): over a finite group, the infimum is a minimum
        views = family.orbit(target).unbind(dim=1)
        distances = [reconstruction_loss(output, view, distance, "none") for view in views]
        return torch.stack(distances).argmin(dim=0)
    # The others have faster searches of their own. Those of rotations take the greatest
    # correlation, which with logits is the least cross-entropy too.
    if distance not in ("mse", "squared", isinstance(family, FiniteFamily) and "cross-entropy"):
        raise ArgumentError(f"{type(family).__name__} cannot minimise the distance {distance!r}")
    return family.closest(target, output)


def quotient_loss(
    output: Tensor,
    target: Tensor,
    group: GroupLike,
    distance: Distance = "mse",
    reduction: Reduction = "mean",
    *,
    members: Tensor | None = None,
) -> Tensor:
    """(2), and over a batch (3): the distance to the closest transformation of each target.

    It is (4) where `output` is decoded from a code of `OrbitPooling`. `distance` and `reduction`
    are those of `reconstruction_loss`. Given `members`, one an input, they replace the search.
    """
    _check_pair(output, target, distance)
    family = as_family(group)
    if members is None:
        # (6) and (7): by the envelope theorem, the gradient is exact with the member held constant.
        members = closest_member(output, target, family, distance)
    elif not torch.is_tensor(members) or members.shape[:1] != target.shape[:1]:
        raise ArgumentError(f"members must be a tensor with a row for each of {len(target)} inputs")
    moved = family.transform(_floating(target, output), members)
    return reconstruction_loss(output, moved, distance, reduction)


def orbit_pool(codes: Tensor) -> Tensor:
    """Section 3.4: the codes (G, B, ...) of an orbit to their greatest, entry by entry."""
    return codes.amax(dim=0)


class OrbitPooling(nn.Module):
    """An encoder that gives one code to a whole orbit: the f of (4).

    `encoder` takes a batch to a batch of codes of any shape, and sees every transformation of
    each input. With `samples`, it sees only so many random ones in training, which is the paper's
    partial pooling. In `eval()` mode it sees all of a finite group, and fixed ones of any other.
    """

    def __init__(
        self, encoder: Callable[[Tensor], Tensor], group: GroupLike, samples: int | None = None
    ) -> None:
        super().__init__()
        if not callable(encoder) or isinstance(encoder, Family):
            raise ArgumentError("OrbitPooling takes the encoder first, and then the group")
        self.encoder, self.group, self.samples = encoder, as_family(group), samples
        order = self.group.order if isinstance(self.group, FiniteFamily) else np.inf
        if samples is None:
            require({"a continuous family needs `samples`, such as 12": order < np.inf})
        elif not (isinstance(samples, int) and 1 <= samples <= order):
            raise ArgumentError(f"samples must be a whole number from 1 to {order}, not {samples}")

    def forward(self, inputs: Tensor) -> Tensor:
        _check_batch(inputs, "the input")
        views = orbit_of(self.group, inputs, self._members()).transpose(0, 1)
        codes = self.encoder(views.flatten(0, 1))
        if not torch.is_tensor(codes) or codes.shape[:1] != (len(views) * len(inputs),):
            raise ArgumentError("the encoder must return one tensor, with a row for each input")
        return orbit_pool(codes.unflatten(0, views.shape[:2]))

    def _members(self) -> Tensor:
        if isinstance(self.group, FiniteFamily) and not (self.training and self.samples):
            return self.group.members
        assert self.samples
        seed = int(torch.randint(2**62, ())) if self.training else 0  # follows torch.manual_seed
        return self.group.sample(self.samples, np.random.default_rng(seed))


def mirror(dim: int = -1) -> FiniteGroup:
    """The identity, and a flip along one axis."""
    actions: list[Action] = [nn.Identity(), partial(torch.flip, dims=(dim,))]
    return FiniteGroup(actions)


def cube_rotations() -> FiniteGroup:
    """The 24 rotations of voxels (B, ..., R, R, R)."""
    return FiniteGroup.on_grids(ROTATIONS, check=False)


def planar_rotations(steps: int = STEPS) -> FiniteGroup:
    """Equal turns of pictures (B, ..., S, S), anticlockwise.

    Quarter turns are exact. With finer steps every turn, zero too, blurs alike by half a pixel,
    and the corners are lost.
    """
    if not (isinstance(steps, int) and steps > 0 and STEPS % steps == 0):
        raise ArgumentError(f"steps must divide {STEPS}, which {steps!r} does not")
    turns = range(0, STEPS, STEPS // steps)
    return FiniteGroup([partial(_turned, turn=n, exact=4 % steps == 0) for n in turns], check=False)


def as_family(group: GroupLike) -> Family:
    """A list of functions or matrices is taken as a FiniteGroup."""
    if isinstance(group, Family):
        return group
    if isinstance(group, list | tuple) and all(map(callable, group)):
        return _group_of(*group)
    return FiniteGroup(group)


@lru_cache(maxsize=8)
def _group_of(*actions: Action) -> FiniteGroup:
    """Kept, so that a list that is passed at every step is checked once."""
    return FiniteGroup(actions)


def _turned(pictures: Tensor, turn: int, exact: bool) -> Tensor:
    side = pictures.shape[-1]
    if pictures.dim() < 3 or pictures.shape[-2] != side:
        raise ArgumentError(f"expected a batch of square pictures, not {tuple(pictures.shape)}")
    if exact:
        return pictures.rot90(4 * turn // STEPS, (-2, -1))
    family = _planar(side, pictures.device, pictures.dtype)
    turned = family.orbit(pictures.reshape(-1, side, side), family.members[turn : turn + 1])
    return turned.view(pictures.shape)


@cache
@torch.inference_mode(False)  # its tables may later serve in training
def _planar(side: int, device: torch.device, dtype: torch.dtype) -> PlanarRotations:
    return PlanarRotations(side).to(device, dtype)


def _floating(target: Tensor, like: Tensor) -> Tensor:
    return target if target.is_floating_point() else target.to(like.dtype)


def _check_batch(batch: Tensor, name: str) -> None:
    if not torch.is_tensor(batch):
        raise ArgumentError(f"{name} must be a tensor, not {type(batch).__name__}")
    if not (batch.dim() and batch.numel()):
        raise ArgumentError(f"{name} must be a batch of one or more, not {tuple(batch.shape)}")


def _check_pair(output: Tensor, target: Tensor, distance: Distance) -> None:
    _check_batch(output, "the output")
    _check_batch(target, "the target")
    if output.shape != target.shape:
        raise ArgumentError(
            f"the output is {tuple(output.shape)}, but the target is {tuple(target.shape)}"
        )
    if not (callable(distance) or (isinstance(distance, str) and distance in _DISTANCES)):
        names = ", ".join(map(repr, _DISTANCES))
        raise ArgumentError(f"the distance must be {names} or a function, not {distance!r}")
