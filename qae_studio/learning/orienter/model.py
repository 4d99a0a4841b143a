"""The trained orienter, ready to use: numpy in, numpy out."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.scan import Scan
from qae_studio.learning.orienter.network import OrbitNetwork
from qae_studio.learning.orienter.views import Scans, draw_views


class Look(NamedTuple):
    """What a network makes of a shape on one set of axes: its `Answers`, and what it saw."""

    poses: np.ndarray
    ups: np.ndarray
    level: float
    square: float
    has_front: float
    categories: np.ndarray
    features: np.ndarray
    views: Tensor


@dataclass(frozen=True, eq=False)
class Orienter:
    judge: OrbitNetwork  # scores the poses
    scout: OrbitNetwork  # a small one, cheap enough to try many sets of axes
    categories: tuple[str, ...]
    terms: str = ""

    @property
    def device(self) -> torch.device:
        return self.judge.head.weight.device

    @cached_property
    def fingerprint(self) -> str:
        tensors = [*self.judge.state_dict().values(), *self.scout.state_dict().values()]
        stored = b"".join(tensor.cpu().half().numpy().tobytes() for tensor in tensors)
        return hashlib.sha256(stored).hexdigest()[:16]

    def look(self, scan: Scan, rotation: np.ndarray) -> Look:
        return self._looks(self.judge, scan, rotation[None])[0]

    def glance(self, scan: Scan, rotations: np.ndarray) -> list[Look]:
        return self._looks(self.scout, scan, rotations)

    @torch.inference_mode()
    def _looks(self, network: OrbitNetwork, scan: Scan, rotations: np.ndarray) -> list[Look]:
        scans = Scans.of([scan], self.device, network.layout.stride)
        turns = torch.tensor(rotations, dtype=torch.float32, device=self.device)
        views = draw_views(scans.turned(turns), network.layout.side)
        columns = (column.cpu().double().numpy() for column in network(views))
        return [Look(*row) for row in zip(*columns, views, strict=True)]
