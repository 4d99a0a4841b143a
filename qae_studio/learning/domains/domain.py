"""A representation of shapes, together with the family that its models are blind to."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from qae_studio.learning.batches import Draw, Drawn, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.network import Architecture, Autoencoder, Scores
from qae_studio.learning.objective import Distance
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.sketches import Sketches
from qae_studio.transforms.family import Family, Group, Rotations


class Domain(nn.Module, ABC):
    """A module, so that its family's tables follow `.to`."""

    distance: ClassVar[Distance]
    reconstruction_weight: ClassVar[float] = 12.0  # its mean is small beside the pose loss
    tilted_share: ClassVar[float] = 0.0  # of a batch, which has no target and only teaches poses
    family: Family

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        self.settings = settings

    def network(self, architecture: Architecture) -> Autoencoder:
        return Autoencoder(architecture, self.encoder(architecture), None)

    @abstractmethod
    def architecture(self, categories: int) -> Architecture:
        """The sizes of a new model's layers."""

    @abstractmethod
    def encoder(self, architecture: Architecture) -> nn.Module:
        """Takes inputs (B, ...) and members (G, ...) to features (G, B, view size)."""

    @abstractmethod
    def members(self, random: np.random.Generator | None = None) -> Tensor:
        """What to pool over: in a training step or, with no `random`, in use."""

    @abstractmethod
    def inputs(self, data: Dataset, indices: np.ndarray) -> Tensor:
        """These shapes as they are, in the form that the autoencoder takes."""

    def stored(self, data: Dataset, indices: np.ndarray) -> np.ndarray:
        """These shapes, as a step sends them to the device."""
        return data.stacked(indices, None if data.device.type == "cpu" else data.longest)

    @abstractmethod
    def distortions(self, layout: Layout, random: np.random.Generator) -> Draw:
        """What `realise` does to each shape of a batch, as arrays with one row a shape."""

    @abstractmethod
    def realise(self, drawn: Drawn) -> tuple[Tensor, Tensor]:
        """A batch's inputs and targets."""


class PosedDomain(Domain):
    """One whose family is a finite group: its shapes have poses, and can share a frame."""

    group: ClassVar[Group]
    family: Rotations

    def network(self, architecture: Architecture) -> Autoencoder:
        return Autoencoder(architecture, self.encoder(architecture), self.group)

    def members(self, random: np.random.Generator | None = None) -> Tensor:
        """A model that was trained on some of them does best with all."""
        if self.settings.pooling == "partial" and random is not None:
            return self.family.sample(self.group.order // 3, random)
        count = 1 if self.settings.pooling == "none" else self.group.order
        return torch.arange(count, device=self.family.identity(1).device)

    @abstractmethod
    def sketches(self) -> Sketches:
        """What the warm start compares."""

    @abstractmethod
    def pose_losses(
        self, scores: Scores, right: Tensor, negatives: Tensor, tilts: Tensor
    ) -> Tensor:
        """(B,). `right` (B, categories, order) marks each shape's right answers, if any is known.

        `tilts` (B, 3) are the rotation vectors by which the inputs are off their targets' poses.
        """

    def usual_edges(self, posed: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[float, ...]:
        """For `Model.edges`, from inputs and the odds of their poses. Only pictures have any."""
        return ()
