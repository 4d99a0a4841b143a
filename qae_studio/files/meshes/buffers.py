"""The other files that a model's geometry is read from."""

from contextlib import suppress
from pathlib import Path

from qae_studio.files.manifest import relative_path
from qae_studio.files.meshes.gltf_data import Document, is_embedded
from qae_studio.files.meshes.references import locate, referenced_name
from qae_studio.files.seal import Seal


def buffer_uris(path: Path) -> list[str]:
    """Only glTF keeps geometry in other files."""
    if path.suffix.lower() not in (".gltf", ".glb"):
        return []
    uris = (buffer.get("uri") for buffer in Document(path).json.get("buffers", []))
    return [uri for uri in uris if isinstance(uri, str) and not is_embedded(uri)]


def seal_of(path: Path) -> Seal:
    """Take it before reading: a file that is saved during the reading then breaks it too."""
    names: set[str] = set()
    with suppress(Exception):  # whatever is wrong with the file, reading it names the cause
        uris = buffer_uris(path) if path.is_file() else []
        found = (locate(referenced_name(uri, path.parent), path.parent) for uri in uris)
        names = {input_name(file, path) for file in found if file}
    return Seal.over(path, sorted(names))


def input_name(file: Path, source: Path) -> str:
    """The way from the source's folder, which holds even where that is reached by a link."""
    return relative_path(file.parent.resolve() / file.name, source.parent.resolve())
