"""A zip archive that stands as a source itself, because some or all of it cannot be unpacked."""

from pathlib import Path
from typing import NoReturn

from qae_studio.files.archives import unpacked
from qae_studio.files.meshes.limits import Refusal

_MOST_NAMED = 10


def read(path: Path, *unused: object) -> NoReturn:
    problems = unpacked(path).problems
    if not problems:
        raise Refusal("an archive is a folder of shapes, and here one shape is needed")
    more = f"; and {len(problems) - _MOST_NAMED:,} more" * (len(problems) > _MOST_NAMED)
    raise Refusal(f"not all of it could be unpacked: {'; '.join(problems[:_MOST_NAMED])}{more}")


plan = read
