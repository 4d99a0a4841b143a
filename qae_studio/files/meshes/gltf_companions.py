"""The files that a glTF names: buffers, images, and those of its extensions."""

from collections.abc import Iterator, Mapping
from typing import Any

from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.gltf_data import Json, buffer_test, is_embedded
from qae_studio.files.meshes.references import locate, referenced_name, uri_of_path
from qae_studio.files.meshes.side_files import is_schema

_FIRST = ("buffers", "images")


def bring_companions(
    content: Json, companions: Companions, changed: Mapping[int, bytearray] | None = None
) -> bool:
    """Returns whether a URI had to change. `changed` has new bytes for some of the buffers."""
    renamed = False
    new_bytes = {id(content["buffers"][index]): data for index, data in (changed or {}).items()}
    for section in dict.fromkeys([*_FIRST, *content]):
        for item, key in _uris(None if section == "extras" else content.get(section)):
            name = referenced_name(item[key], companions.folder)
            new = _bring(section, item, key, name, companions, new_bytes.get(id(item)))
            if new != name:
                item[key], renamed = uri_of_path(new), True
    return renamed


def _bring(
    section: str, item: Json, key: str, name: str, companions: Companions, data: bytearray | None
) -> str:
    if data is not None and (path := locate(name, companions.folder)):
        return companions.add(name, path, content=bytes(data))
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
