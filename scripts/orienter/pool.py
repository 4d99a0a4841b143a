"""The scans of all training shapes: made once, kept in a folder, and held on the device."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.format import open_memmap
from torch import Tensor

from qae_studio.geometry.sampling import spread_over
from qae_studio.geometry.scan import CREASE_POINTS, SURFACE_POINTS, Scan
from qae_studio.geometry.topology import Topology
from qae_studio.learning.orienter.views import Scans
from scripts.orienter.sources import SHARES, Source

_LOOSE_SHARE = 0.12  # of the area: a larger piece is never left out
_RECORD = {
    "points": (3, SURFACE_POINTS),
    "normals": (3, SURFACE_POINTS),
    "creases": (3, CREASE_POINTS),
    "crease_length": (),
    "point_lots": (1, SURFACE_POINTS),
    "crease_lots": (1, CREASE_POINTS),
}


class Lots(NamedTuple):
    """(B, 1, N) from 0 to 1, shared by the points of a small piece, and -1 on a large one."""

    points: Tensor
    creases: Tensor


class Pool:
    def __init__(self, sources: Sequence[Source], cache: Path, device: torch.device) -> None:
        folder = cache / str(len(sources))
        if not (folder / "whole").exists():
            _scan_all(sources, folder)
        self._arrays = [
            torch.from_numpy(np.load(folder / f"{name}.npy", mmap_mode="c")).to(device)
            for name in _RECORD
        ]
        self.sources = sources
        packs = np.unique([source.pack for source in sources], return_inverse=True)[1]
        self.packs = torch.tensor(packs, device=device)
        self.fronts = torch.tensor([int(source.front) for source in sources], device=device)
        self.categories = torch.tensor([source.category for source in sources], device=device)

    def chances(self, left_out: str | None) -> Tensor:
        totals: Counter[str] = Counter()
        for source in self.sources:
            totals[source.origin] += source.weight  # type: ignore[assignment]
        chances = [
            (source.origin != left_out)
            * SHARES[source.origin]
            * source.weight
            / totals[source.origin]
            for source in self.sources
        ]
        return torch.tensor(chances, device=self.packs.device)

    def scans(self, indices: Tensor, stride: int) -> tuple[Scans, Lots]:
        parts = [
            (array[indices] if array.dim() == 1 else array[:, :, ::stride][indices]).float()
            for array in self._arrays
        ]
        return Scans(*parts[:4]), Lots(*parts[4:])


def _scan_all(sources: Sequence[Source], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, shape in _RECORD.items():
        open_memmap(folder / f"{name}.npy", "w+", np.float16, (len(sources), *shape))
    numbered = list(enumerate(sources))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        chunks = (numbered[start : start + 50] for start in range(0, len(numbered), 50))
        list(workers.map(partial(_scan_some, folder), chunks))
    (folder / "whole").touch()


def _scan_some(folder: Path, numbered: list[tuple[int, Source]]) -> None:
    arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r+") for name in _RECORD}
    for index, source in numbered:
        shape = source.make()
        topology = Topology(shape) if shape.is_mesh else None
        record = vars(Scan.of(shape, topology)) | _lots(topology, index)
        for name, array in arrays.items():
            array[index] = record[name]


def _lots(topology: Topology | None, seed: int) -> dict[str, np.ndarray | float]:
    if topology is None:
        return {"point_lots": -1.0, "crease_lots": -1.0}
    shares = np.bincount(topology.pieces, topology.areas) / topology.areas.sum()
    lots = np.where(shares < _LOOSE_SHARE, np.random.default_rng(seed).random(len(shares)), -1)
    of_face = lots[topology.pieces]
    lengths = np.linalg.norm(np.subtract(*topology.ends(topology.creases)), axis=1)
    sides = topology.creases[spread_over(lengths, CREASE_POINTS)[0]] if lengths.any() else 0
    faces = spread_over(topology.areas, SURFACE_POINTS)[0]
    return {"point_lots": of_face[faces], "crease_lots": of_face[sides // 3]}
