"""The files that a glTF names: buffers, images, and those of its extensions."""

from collections.abc import Iterator
from typing import Any

from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.gltf_data import Json, buffer_test, is_embedded
from qae_studio.files.meshes.references import referenced_name, uri_of_path
from qae_studio.files.meshes.side_files import is_schema

_FIRST = ("buffers", "images")


def bring_companions(content: Json, companions: Companions) -> bool:
    """Returns whether a URI had to change."""
    renamed = False
    for section in dict.fromkeys([*_FIRST, *content]):
        for item, key in _uris(None if section == "extras" else content.get(section)):
            name = referenced_name(item[key], companions.folder)
            if (new := _bring(section, item, key, name, companions)) != name:
                item[key], renamed = uri_of_path(new), True
    return renamed


def _bring(section: str, item: Json, key: str, name: str, companions: Companions) -> str:
    if section == "images":
        return companions.bring_image(name)
    if section == "buffers":
        path = companions.find(name, buffer_test(item, companions.folder), "a buffer")
    elif key == "schemaUri":
        path = companions.find(name, is_schema, "a schema")
    else:
        return companions.bring_side_file(name)
    return name if path is None else companions.add(name, path)


def _uris(value: Any) -> Iterator[tuple[Json, str]]:
    """Each object that names a file, with the key that does."""
    if isinstance(value, dict):
        for key in ("uri", "schemaUri"):
            if isinstance(uri := value.get(key), str) and uri and not is_embedded(uri):
                yield value, key
        value = [inner for key, inner in value.items() if key != "extras"]
    if isinstance(value, list):
        for inner in value:
            if isinstance(inner, dict | list):
                yield from _uris(inner)
