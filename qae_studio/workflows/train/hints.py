"""What the orienter makes of training shapes: their axes, and the odds of their poses."""

import io
import json
import time
import zlib
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from qae_studio.errors import FileError
from qae_studio.files.packed_reading import Results, in_rounds, open_cache
from qae_studio.files.shape_cache import ShapeCache, sealed_entry
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import shell_cells
from qae_studio.inference.orient.any_kind import weigh_any_kind
from qae_studio.inference.orient.conventions import infer
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.inference.teach import portrait_of
from qae_studio.learning.dataset import Example, Hint
from qae_studio.learning.orienter.model import Orienter
from qae_studio.modalities import MESH
from qae_studio.runtime.distributed import ProcessGroup
from qae_studio.runtime.workers import run_in_workers


@dataclass(frozen=True, eq=False)
class Seen:
    """A shell and a portrait for each set of axes that the evidence has."""

    evidence: Evidence
    shells: list[bytes]
    portraits: np.ndarray

    @classmethod
    def of(cls, orienter: Orienter, survey: Survey, resolution: int) -> "Seen":
        evidence = weigh_any_kind(orienter, survey)
        axes = evidence.rotations[::24]
        shells = [pack(shell_cells(survey.cloud.moved(each), resolution)) for each in axes]
        portraits = torch.stack([portrait_of(survey, each, resolution) for each in axes])
        return cls(evidence, shells, portraits.half().numpy())

    def example(self, odds: np.ndarray, aligned: bool = False) -> Example:
        """On the likelier axes; a marked shape is taken at its word, tilt and all."""
        by_axes = odds.reshape(-1, 24)
        axes = 0 if aligned else int(by_axes.sum(axis=1).argmax())
        hint = Hint(by_axes[axes] / by_axes[axes].sum(), torch.tensor(self.portraits[axes]))
        return Example(self.shells[axes], aligned=aligned, hint=hint)

    def packed(self) -> bytes:
        text = json.dumps([self.evidence.as_json(), [shell.hex() for shell in self.shells]])
        stream = io.BytesIO()
        np.savez_compressed(stream, text=np.array(text.encode()), portraits=self.portraits)
        return stream.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Seen":
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            (evidence, shells), portraits = json.loads(arrays["text"].item()), arrays["portraits"]
        return cls(Evidence.from_json(evidence), list(map(bytes.fromhex, shells)), portraits)


def look_at_some(
    paths: Sequence[Path],
    held: Mapping[Path, Shape],
    most: int,
    orienter: Orienter,
    resolution: int,
    processes: ProcessGroup,
) -> Generator[tuple[Path, Seen | FileError], None, None]:
    """Until `most` have been read: the same ones, whether or not the unreadable are listed."""
    waiting = sorted(paths, key=lambda path: zlib.crc32(path.name.encode(errors="replace")))
    with open_cache(f"seen by {orienter.fingerprint}, {resolution=}") as kept:
        look = partial(_look, held=held, orienter=orienter, resolution=resolution, kept=kept)
        while some := waiting[:most]:
            del waiting[:most]
            with closing(in_rounds(some, look, processes)) as results:
                for path, packed in results:
                    most -= not isinstance(packed, FileError)
                    yield path, packed if isinstance(packed, FileError) else Seen.unpacked(packed)


def hinted_examples(seen: Mapping[Path, Seen], aligned: bool) -> dict[Path, Example]:
    """As in `align`, a folder's way to stand has a say, except on marks: they may stand any way."""
    if aligned:
        return {path: each.example(each.evidence.odds, aligned) for path, each in seen.items()}
    priors, _ = infer({path.absolute(): each.evidence for path, each in seen.items()})
    return {
        path: each.example(each.evidence.odds * priors[path.absolute()])
        for path, each in seen.items()
    }


def _look(
    paths: Sequence[Path],
    held: Mapping[Path, Shape],
    orienter: Orienter,
    resolution: int,
    kept: ShapeCache,
) -> Results:
    known = zip(paths, kept.get(paths), strict=True)
    mesh = MESH.at_resolution(resolution)

    def work(path: Path) -> partial[Survey]:
        return partial(mesh.survey, held[path]) if path in held else partial(mesh.read_survey, path)

    jobs = (((path, old), path, None if old else work(path)) for path, old in known)
    started = time.time_ns()
    with closing(run_in_workers(jobs)) as results:
        for (path, old), survey in results:
            if survey is None or isinstance(survey, FileError):
                yield path, survey or old or b""
                continue
            packed = Seen.of(orienter, survey, resolution).packed()
            if path not in held:
                kept.put(path, sealed_entry(path, started, packed))
            yield path, packed
