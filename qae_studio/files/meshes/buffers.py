"""The other files that a model's geometry is read from."""

from contextlib import suppress
from pathlib import Path

from qae_studio.files.meshes.formats import format_for
from qae_studio.files.meshes.gltf_data import GltfFile, Json, buffer_test, is_embedded
from qae_studio.files.meshes.references import locate, referenced_name, uri_of_path
from qae_studio.files.places import relative_path
from qae_studio.files.seal import Seal


def buffer_uris(path: Path) -> list[str]:
    layers = [uri_of_path(input_name(file, path)) for file in _layers(path)]
    return [buffer["uri"] for buffer in _buffers(path)] + layers


def _layers(path: Path) -> list[Path]:
    """A USDZ package reads nothing from outside."""
    is_usd = path.suffix.lower() in (".usd", ".usda", ".usdc")
    return format_for(".usd").load().inputs(path) if is_usd else []


def _buffers(path: Path) -> list[Json]:
    if path.suffix.lower() not in (".gltf", ".glb"):
        return []
    buffers = GltfFile(path).json.get("buffers", [])
    return [
        each for each in buffers if isinstance(uri := each.get("uri"), str) and not is_embedded(uri)
    ]


def seal_of(path: Path) -> Seal:
    """Take it before reading: a file that is saved during the reading then breaks it too."""
    names: set[str] = set()
    with suppress(Exception):  # whatever is wrong with the file, reading it names the cause
        names.update(input_name(file, path) for file in (_layers(path) if path.is_file() else []))
        for buffer in _buffers(path) if path.is_file() else []:
            file = locate(referenced_name(buffer["uri"], path.parent), path.parent)
            # Not even the digest of some other file may reach the manifest.
            if file and buffer_test(buffer, path.parent)(file):
                names.add(input_name(file, path))
    return Seal.over(path, sorted(names))


def input_name(file: Path, source: Path) -> str:
    """The way from the source's folder, which holds even where that is reached by a link."""
    return relative_path(file.parent.resolve() / file.name, source.parent.resolve())
