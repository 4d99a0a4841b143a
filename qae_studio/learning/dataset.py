"""Training shapes, kept packed on the host: the cells of their shells, or their pictures."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.packing import columns_of, signature_of, unpack
from qae_studio.learning.grids import as_points, fill, mark
from qae_studio.transforms.checks import require

NEGATIVE = -1  # in place of a category: a shape that the model should not recognise
_UNPACKED_BYTES = 256 << 20


@dataclass(frozen=True)
class Category:
    name: str
    has_front: bool = True  # without one, the four turns about the up axis are all right


@dataclass(frozen=True, eq=False)
class Hint:
    """What is known of a shape in finer detail than its grid has."""

    odds: np.ndarray  # (24,): the orienter's, of the rotation that takes it to the studio's frame
    portrait: Tensor  # learning.lessons's


@dataclass(frozen=True, eq=False, slots=True)
class Example:
    packed: bytes  # geometry.packing's, of geometry.voxels.shell_cells or of a picture
    category: int = 0
    aligned: bool = False  # it is known to stand in the wanted frame
    weight: float = 1.0  # how often it is drawn
    hint: Hint | None = None


class Dataset:
    def __init__(self, examples: Sequence[Example], resolution: int, device: torch.device) -> None:
        require({"a data set needs at least one shape": len(examples)})
        self.resolution = resolution
        self.device = device
        self.categories = np.array([example.category for example in examples])
        self.aligned = np.array([example.aligned for example in examples])
        self.weights = np.array([example.weight for example in examples])
        sound = np.isfinite(self.weights).all() and self.weights.min() >= 0 and self.weights.any()
        require({"the shapes' weights must be 0 or more, and not all 0": sound})
        self.hints = {index: each.hint for index, each in enumerate(examples) if each.hint}
        self._packed = [example.packed for example in examples]
        self._unpacked: dict[int, np.ndarray] = {}
        self._room = _UNPACKED_BYTES
        self.longest = max(map(columns_of, self._packed))  # cells in the largest shell
        digest = hashlib.sha256(b"".join(map(signature_of, self._packed)))
        digest.update(self.categories.tobytes() + self.aligned.tobytes())
        self.fingerprint = digest.hexdigest()

    def __len__(self) -> int:
        return len(self.categories)

    def stacked(self, indices: np.ndarray, length: int | None = None) -> np.ndarray:
        """uint8 (B, 3, N) or (B, S, S). Shells repeat their first cell, to one length."""
        arrays = [self._array(index) for index in indices.tolist()]
        length = length or max(array.shape[1] for array in arrays)
        stack = np.empty((len(arrays), len(arrays[0]), length), np.uint8)
        for row, array in zip(stack, arrays, strict=True):
            row[:, : array.shape[1]] = array
            row[:, array.shape[1] :] = array[:, :1]
        return stack

    def grids(self, indices: np.ndarray) -> Tensor:
        """(B, R, R, R): the shapes as they are."""
        points = as_points(self._on_device(indices), self.resolution)
        return fill(mark(points, self.resolution))

    def pictures(self, indices: np.ndarray) -> Tensor:
        """(B, S, S) from 0 to 1."""
        return self._on_device(indices) / 255

    def _on_device(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(self.stacked(indices)).to(self.device)

    def _array(self, index: int) -> np.ndarray:
        """The first to be drawn are kept: draws are random, so no others would serve better."""
        array = self._unpacked.get(index)
        if array is None:
            array = unpack(self._packed[index])
            if array.nbytes <= self._room:
                self._unpacked[index] = array
                self._room -= array.nbytes
        return array
