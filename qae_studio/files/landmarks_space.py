"""Which way 3D Slicer takes a mesh file's axes. Points on the mesh must declare the same."""

import re
from pathlib import Path
from typing import Literal

from qae_studio.errors import FileError

Space = Literal["LPS", "RAS"]

_HEAD_BYTES = 1 << 16
# Where Slicer looks: an STL's title, a PLY's comments, and the comments that an OBJ begins with.
_HEADERS = {
    ".stl": rb"(?s)\s*solid[^\r\n]*|.{0,80}",
    ".ply": rb"(?s).*?end_header",
    ".obj": rb"(?:[ \t]*#[^\r\n]*\r?\n?)*",
}


def declared_space(mesh: Path) -> Space:
    """LPS unless the header says otherwise, as Slicer's own did until 2020."""
    if not (pattern := _HEADERS.get(mesh.suffix.lower())):
        return "LPS"
    try:
        with mesh.open("rb") as stream:
            header = re.match(pattern, stream.read(_HEAD_BYTES))
    except OSError as error:
        raise FileError(mesh, f"cannot be read: {error.strerror}") from error
    return "RAS" if header and b"SPACE=RAS" in header[0] else "LPS"
