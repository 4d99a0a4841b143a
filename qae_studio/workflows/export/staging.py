"""Makes one copy's files under passing names. This runs in a worker, and replaces nothing."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from qae_studio.files.atomic import PARTIAL_SUFFIX
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.meshes.patching import Turn
from qae_studio.files.seal import DIGEST_LENGTH, file_digest
from qae_studio.modalities import Modality
from qae_studio.workflows.export.ledger import fold
from qae_studio.workflows.export.thumbnails import plan_thumbnail, thumbnail_names


@dataclass(frozen=True)
class Staged:
    files: dict[str, Path]  # where each output is waiting; the model, if it was made, is last
    digest: str | None  # the model's
    companions: dict[str, str]  # digests by output path
    inputs: tuple[Path, ...]  # the companions' sources, and the files that are embedded
    outside: tuple[Path, ...]  # the companions that stay where they are
    notes: tuple[str, ...]
    thumbnail: str | None  # one of the companions
    changes: dict[str, Any]  # to the row, where the format did otherwise than it asked


def stage(
    modality: Modality,
    row: ManifestRow,
    out: Path,
    folder: Path | None,
    finished: dict[str, str] | None,
    ask: Callable[[str, str], str],
    *,
    suffix: str = PARTIAL_SUFFIX,
) -> Staged | OSError:
    """With no `folder` to wait in, only plans.

    `ask` gives the verdict on a companion's path and digest. `finished` lists the companions of a
    copy that exists, which stands if they are still the same.
    """
    present = set()

    def claim(path: PurePosixPath, digest: str) -> bool:
        verdict = ask(str(path), digest[:DIGEST_LENGTH])
        if verdict == "present":
            present.add(path)
        return verdict != "taken"

    def is_there(path: str, digest: str) -> bool:
        return ask(path, digest) == "present"

    target = PurePosixPath(row.output or "")
    copy = modality.plan_copy(row, out, claim)
    companions = {str(file.path): (file.digest or "")[:DIGEST_LENGTH] for file in copy.companions}
    inputs = (*(file.source for file in copy.companions), *copy.embedded)
    wanted, thumbnail = list(copy.companions), row.thumbnail
    if thumbnail and (drawn := (finished or {}).get(thumbnail)) and is_there(thumbnail, drawn):
        companions[thumbnail] = drawn
    elif thumbnail and folder is None:
        thumbnail = str(next(thumbnail_names(str(target))))
    elif thumbnail:
        taken = {fold(str(file.path)) for file in copy.files}
        picture = plan_thumbnail(
            modality, row, lambda p, d: fold(str(p)) not in taken and claim(p, d)
        )
        wanted.append(picture)
        thumbnail = str(picture.path)
        companions[thumbnail] = (picture.digest or "")[:DIGEST_LENGTH]
    found = companions, inputs, copy.outside, copy.notes, thumbnail, _changes(row, copy.turn)
    if folder is None:
        return Staged({}, None, *found)
    files = {}
    try:
        # A GLB may now hold an image that it lacked, which its companions would not show.
        for file in wanted if companions == finished and not row.convert else [*wanted, copy.model]:
            if file.path not in present:
                files[str(file.path)] = waiting = folder / (secrets.token_hex(8) + suffix)
                with waiting.open("xb") as stream:
                    file.write(stream)
                    stream.flush()
                    os.fsync(stream.fileno())
    except OSError as error:
        return error
    digest = file_digest(files[str(target)]) if str(target) in files else None
    return Staged(files, digest, *found)


def _changes(row: ManifestRow, turn: Turn | None) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if turn and not np.allclose(turn.matrix, np.array(row.matrix), rtol=0, atol=1e-9):
        changes |= {"matrix": turn.matrix.tolist(), "up": turn.up, "front": turn.front}
    # A GLB of a file with no unit is not known to be in metres.
    if turn and (turn.scale != row.scale or (row.unit and turn.unit != row.unit)):
        changes |= {"scale": turn.scale, "unit": turn.unit}
    return changes
