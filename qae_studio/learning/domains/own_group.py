"""Voxels or depth maps, under a finite group of the user's own."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from qae_studio.learning.batches import Arrays, Batch, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.domains import FiniteDomain, domain_of
from qae_studio.learning.network import Architecture
from qae_studio.learning.settings import DOMAINS, TrainSettings
from qae_studio.nn import GroupLike, as_family
from qae_studio.transforms.checks import ArgumentError, require
from qae_studio.transforms.finite import FiniteGroup


def register_group(name: str, group: GroupLike, on: str = "voxels") -> None:
    """`train(shapes, representation=name)` then trains the paper's QAE over it, with no pose head.

    The group acts on batches (B, R, R, R), or with `on="depth"` on (B, 64, 64). A stored model
    holds only the name, so register it again before loading one.
    """
    family = as_family(group)
    if not isinstance(family, FiniteGroup):
        raise ArgumentError("only a FiniteGroup, or a list of functions, can be registered")
    taken = name in DOMAINS and isinstance(DOMAINS[name].domain, str)
    require(
        {
            f"{name!r} is one of the studio's own representations": not taken,
            f"a group acts on 'voxels' or 'depth', not {on!r}": on in ("voxels", "depth"),
        }
    )
    domain = partial(OwnGroup, family=family, on=on)
    DOMAINS[name] = replace(DOMAINS[on], domain=domain, has_poses=False, on=on)


class OwnGroup(FiniteDomain):
    """The shapes, their distortions and the layers are those of the representation it is `on`."""

    distance = "cross-entropy"
    family: FiniteGroup

    def __init__(self, settings: TrainSettings, family: FiniteGroup, on: str) -> None:
        super().__init__(settings)
        self._base, self.family = domain_of(settings, on), deepcopy(family)
        self.family.orbit(torch.zeros(1, *self.architecture(1).input_shape))  # checks the group

    def architecture(self, categories: int) -> Architecture:
        return self._base.architecture(categories)

    def encoder(self, architecture: Architecture) -> nn.Module:
        return _OnEachView(self._base.encoder(architecture), deepcopy(self.family))

    def inputs(self, data: Dataset, indices: np.ndarray) -> Tensor:
        return self._base.inputs(data, indices)

    def distortions(self, layout: Layout, random: np.random.Generator) -> Arrays:
        return self._base.distortions(layout, random)

    def augment(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self._base.augment(batch)


class _OnEachView(nn.Module):
    def __init__(self, encoder: nn.Module, family: FiniteGroup) -> None:
        super().__init__()
        self.encoder, self.family = encoder, family

    def forward(self, inputs: Tensor, members: Tensor) -> Tensor:
        views = self.family.orbit(inputs, members).transpose(0, 1)
        unturned = members.new_zeros(1)  # of the encoder's own rotations
        return self.encoder(views.flatten(0, 1), unturned)[0].unflatten(0, views.shape[:2])
