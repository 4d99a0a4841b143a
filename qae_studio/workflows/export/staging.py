"""Makes one copy's files under passing names. This runs in a worker, and replaces nothing."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from qae_studio.files.atomic import PARTIAL_SUFFIX
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.seal import DIGEST_LENGTH, file_digest
from qae_studio.modalities import Modality


@dataclass(frozen=True)
class Staged:
    files: dict[str, Path]  # where each output is waiting; the model, if it was made, is last
    digest: str | None  # the model's
    companions: dict[str, str]  # digests by output path
    inputs: tuple[Path, ...]  # the companions' sources
    outside: tuple[Path, ...]  # the companions that stay where they are
    notes: tuple[str, ...]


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

    target = PurePosixPath(row.output or "")
    copy = modality.plan_copy(row, out, claim)
    companions = {str(file.path): (file.digest or "")[:DIGEST_LENGTH] for file in copy.companions}
    inputs = tuple(file.source for file in copy.companions)
    if folder is None:
        return Staged({}, None, companions, inputs, copy.outside, copy.notes)
    files = {}
    try:
        for file in copy.companions if companions == finished else copy.files:
            if file.path not in present:
                files[str(file.path)] = waiting = folder / (secrets.token_hex(8) + suffix)
                with waiting.open("xb") as stream:
                    file.write(stream)
                    stream.flush()
                    os.fsync(stream.fileno())
    except OSError as error:
        return error
    digest = file_digest(files[str(target)]) if str(target) in files else None
    return Staged(files, digest, companions, inputs, copy.outside, copy.notes)
