"""A representation of shapes, together with the family that its models are blind to."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from torch import Tensor, nn

from qae_studio.learning.batches import Arrays, Batch, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.network import Architecture, Autoencoder, Scores
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.sketches import Sketches
from qae_studio.transforms.family import Family, FiniteFamily, Group


class Domain(nn.Module, ABC):
    """A module, so that its family's tables follow `.to`."""

    distance: ClassVar[str]  # of `nn.quotient_loss`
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
    def distortions(self, layout: Layout, random: np.random.Generator) -> Arrays:
        """What `augment` does to each shape of a batch, as arrays with one row a shape."""

    @abstractmethod
    def augment(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """A batch's inputs and targets."""


class FiniteDomain(Domain):
    family: FiniteFamily

    def members(self, random: np.random.Generator | None = None) -> Tensor:
        """A model that was trained on some of them does best with all."""
        family, pooling = self.family, self.settings.pooling
        if pooling == "partial" and random is not None:
            return family.sample(max(1, family.order // 3), random)
        return family.identity(1) if pooling == "none" else family.members


class PosedDomain(FiniteDomain):
    """One whose family is a group of rotations: its shapes have poses, and can share a frame."""

    group: ClassVar[Group]

    def network(self, architecture: Architecture) -> Autoencoder:
        return Autoencoder(architecture, self.encoder(architecture), self.group)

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
