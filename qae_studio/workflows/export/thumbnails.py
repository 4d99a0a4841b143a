"""A picture of each copy. It is one of the copy's companions, and is named and kept as they are."""

import hashlib
from collections.abc import Iterator
from io import BytesIO
from itertools import count
from pathlib import PurePosixPath

from PIL import Image

from qae_studio.files.manifest import ManifestRow
from qae_studio.files.meshes import Claim, OutputFile
from qae_studio.files.meshes.patching import writing
from qae_studio.modalities import Modality

FOLDER = "thumbnails"
SIDE = 512


def thumbnail_names(output: str) -> Iterator[PurePosixPath]:
    """With the copy's suffix, since `a.obj` and `a.fbx` may lie side by side."""
    for number in count(1):
        yield PurePosixPath(FOLDER, f"{output}{f'-{number}' * (number > 1)}.png")


def plan_thumbnail(modality: Modality, row: ManifestRow, claim: Claim) -> OutputFile:
    stream = BytesIO()
    Image.fromarray(modality.draw_copy(row, SIDE, with_source=False)[-1]).save(stream, "PNG")
    digest = hashlib.sha256(data := stream.getvalue()).hexdigest()
    path = next(name for name in thumbnail_names(row.output or "") if claim(name, digest))
    return OutputFile(path, row.source_path, writing([data]), digest)
