"""A trained autoencoder, ready to use: numpy in, numpy out.

Its inputs, here called grids, are voxels (R, R, R) or pictures (R, R) of values from 0 to 1.
Every method takes a batch of them, and refuses any other size or range.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qae_studio.learning.dataset import Category
from qae_studio.learning.domains import Domain, domain_of
from qae_studio.learning.lessons import Lessons
from qae_studio.learning.network import Autoencoder
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.settings import Representation, TrainSettings
from qae_studio.transforms.checks import ArgumentError, require
from qae_studio.transforms.family import Family, FiniteFamily

_CHUNK = 16
_ROUNDING = 1e-3  # by which resampling may take a value past 0 or 1


class HistoryRow(NamedTuple):
    step: int
    training: float  # squared error
    validation: float | None


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a model makes of one grid."""

    poses: np.ndarray  # (categories, order) log probabilities
    unknown: float  # log probability, under the same softmax
    square: float  # logit
    tilt: np.ndarray  # rotation vector
    code: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    network: Autoencoder
    kinds: tuple[Category, ...]
    settings: TrainSettings
    history: tuple[HistoryRow, ...] = ()
    temperature: float = 1.0  # divides the pose scores, so that confidence means what it says
    least_overlap: float = 0.0  # a shape that is reconstructed worse than this is not known
    surface_level: float = 0.2  # below a half, because thin legs are never certain
    edges: tuple[float, ...] = field(default=(), repr=False)  # usual directions, in a depth map
    terms: str = ""
    lessons: Lessons | None = field(default=None, repr=False)
    marks: Lessons | None = field(default=None, repr=False)  # some of its aligned examples
    frames: tuple[float, ...] = field(default=(), repr=False)  # odds of the turn from the studio's
    proven: float = 0.0  # the least share of its sure poses that are right, by held-out marks
    is_general: bool = False  # it leaves poses to the orienter, as the shipped one does
    avoids_modelnet: bool = False  # to the one trained without ModelNet, and has no say itself
    orienter: Orienter | None = field(default=None, repr=False)  # not stored: it is the shipped one

    @property
    def resolution(self) -> int:
        return self.network.architecture.resolution

    @property
    def categories(self) -> tuple[str, ...]:
        taught = self.lessons.categories if self.lessons else ()
        return tuple(dict.fromkeys([*(kind.name for kind in self.kinds), *taught]))

    @property
    def is_guided(self) -> bool:
        """Whether it learnt from the orienter, with which it then shares the posing."""
        return self.settings.is_guided and bool(self.frames)

    @property
    def device(self) -> torch.device:
        return self.network.to_code.weight.device

    @property
    def representation(self) -> Representation:
        return self.settings.representation

    @cached_property
    def domain(self) -> Domain:
        return domain_of(self.settings).to(self.device)

    @property
    def family(self) -> Family:
        return self.domain.family

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.categories, self.temperature, *self.edges)).encode())
        digest.update(repr((self.is_general, self.orienter and self.orienter.fingerprint)).encode())
        digest.update(repr((self.is_guided, self.frames, self.proven)).encode())
        taught = [each.portraits for each in (self.lessons, self.marks) if each]
        for tensor in [*self.network.state_dict().values(), *taught]:
            digest.update(tensor.cpu().half().numpy().tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def decoder_digest(self) -> str:
        """The same for two models that decode alike, whatever else they have been taught."""
        weights = (each.detach().cpu().half() for each in self.network.decoder.parameters())
        return hashlib.sha256(b"".join(each.numpy().tobytes() for each in weights)).hexdigest()[:16]

    @cached_property
    def members(self) -> Tensor:
        """The transformations to pool over."""
        return self.domain.members()

    @torch.inference_mode()
    def judge(self, grids: np.ndarray) -> list[Verdict]:
        require({"this model has no poses to judge": self.network.head is not None})
        verdicts: list[Verdict] = []
        for chunk in self._grids(grids):
            codes, scores = self.network(chunk, self.members)
            columns = (*scores.log_probabilities(self.temperature), *scores[2:], codes)
            rows = zip(*(column.cpu().numpy() for column in columns), strict=True)
            verdicts += (Verdict(*row) for row in rows)
        return verdicts

    @torch.inference_mode()
    def encode(self, grids: np.ndarray) -> np.ndarray:
        """N grids to (N, latent size)."""
        views = (self.network.encoder(chunk, self.members) for chunk in self._grids(grids))
        return _joined(map(self.network.pool, views), self.network.architecture.latent_size)

    @torch.inference_mode()
    def decode(self, codes: np.ndarray) -> np.ndarray:
        """(N, latent size) to N grids of values from 0 to 1, in the model's own frame."""
        sizes = self.network.architecture
        logits = map(self.network.decoder, self._chunks(codes, (sizes.latent_size,), "codes"))
        return _joined(map(torch.sigmoid, logits), *sizes.input_shape)

    @torch.inference_mode()
    def reconstruct(self, grids: np.ndarray) -> np.ndarray:
        """Each grid's reconstruction, transformed to lie on it."""
        decoded = self.decode(self.encode(grids))
        if self.settings.loss == "plain":
            return decoded
        return self.lay_on(decoded, grids)[0]

    @torch.inference_mode()
    def lay_on(
        self, grids: np.ndarray, targets: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each grid as near to its target as the family takes it, and the member that does so.

        With no targets, the member is the identity.
        """
        chunks, family = list(self._grids(grids)), self.family
        if targets is None:
            members = [family.identity(len(chunk)) for chunk in chunks]
        else:
            members = [family.closest(*pair) for pair in self._pairs(grids, targets)]
        laid = map(family.transform, chunks, members)
        return _joined(laid, *self.network.architecture.input_shape), _joined(members)

    @torch.inference_mode()
    def errors(self, grids: np.ndarray, decoded: np.ndarray) -> np.ndarray:
        """(N, order): the mean squared error of each rotation of a grid against its decoding."""
        if not isinstance(family := self.family, FiniteFamily):
            raise ArgumentError("this model's transformations are continuous; use lay_on")
        errors = (family.squared_errors(*pair) for pair in self._pairs(grids, decoded))
        return _joined(errors, family.order)

    def _pairs(self, grids: np.ndarray, others: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
        if len(grids) != len(others):
            raise ArgumentError(f"{len(grids)} grids cannot be compared with {len(others)}")
        return zip(self._grids(grids), self._grids(others), strict=True)

    def _grids(self, grids: np.ndarray) -> Iterator[Tensor]:
        return self._chunks(grids, self.network.architecture.input_shape, "grids")

    def _chunks(self, given: np.ndarray, shape: tuple[int, ...], noun: str) -> Iterator[Tensor]:
        try:
            array = np.asarray(given)
        except ValueError:
            raise ArgumentError(f"the {noun} must all be of one size, {shape}") from None
        if array.dtype.kind not in "biuf":
            raise ArgumentError(f"the {noun} must be an array of numbers, not {given!r:.60}")
        if array.shape[1:] != shape and array.shape != (0,):
            wanted = ", ".join(map(str, ("N", *shape)))
            hint = "; for just one, add an axis with [None]" if array.shape == shape else ""
            raise ArgumentError(f"this model takes {noun} ({wanted}), not {array.shape}{hint}")
        for start in range(0, len(array), _CHUNK):
            chunk = np.array(array[start : start + _CHUNK], np.float32, order="C")
            low, high = chunk.min(), chunk.max()
            require({f"the {noun} hold NaN or infinity": np.isfinite([low, high]).all()})
            if noun == "grids" and (low < -_ROUNDING or high > 1 + _ROUNDING):
                raise ArgumentError(f"a grid's values must be from 0 to 1, not {low:g} to {high:g}")
            yield torch.from_numpy(chunk).to(self.device)


def _joined(chunks: Iterable[Tensor], *shape: int) -> np.ndarray:
    """`shape` is that of a row, in case there are none."""
    return torch.cat([chunk.cpu() for chunk in chunks] or [torch.empty(0, *shape)]).numpy()


def overlap(grids: np.ndarray, decoded: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Soft Dice overlap, from 0 to 1, of each grid and its decoding in their closest pose."""
    energy = (np.square(grids) + np.square(decoded)).reshape(len(grids), -1).mean(axis=1)
    return 1 - errors.min(axis=1) / energy
