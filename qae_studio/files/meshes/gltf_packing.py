"""Moves a glTF file's buffers and images into the one binary chunk of a GLB."""

import re
from pathlib import Path

from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.gltf_data import (
    MESHOPT,
    GltfFile,
    Json,
    buffer_test,
    embedded_bytes,
    extension,
    is_embedded,
)
from qae_studio.files.meshes.references import locate, referenced_name
from qae_studio.files.meshes.side_files import is_texture

_MEDIA_TYPES = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"(?s)RIFF.{4}WEBP": "image/webp",
    rb"\xabKTX 20": "image/ktx2",
    rb"(?s).{4}ftypavif": "image/avif",
}


def media_type(image: bytes) -> str | None:
    return next((name for start, name in _MEDIA_TYPES.items() if re.match(start, image)), None)


def may_take(buffer: Json, companions: Companions) -> bool:
    """Whether its bytes may go into the copy: anyone's model can name any file."""
    if not (uri := buffer.get("uri")) or is_embedded(uri):
        return True
    path = _file_of(buffer, companions)
    return bool(path and buffer_test(buffer, companions.folder)(path) and companions.may_copy(path))


def _file_of(buffer: Json, companions: Companions) -> Path | None:
    if not (uri := buffer.get("uri")) or is_embedded(uri):
        return None
    return locate(referenced_name(uri, companions.folder), companions.folder)


def pack(
    document: GltfFile, content: Json, changed: dict[int, bytearray], companions: Companions
) -> bytearray:
    """The chunk's data; `content` is made to match. What may not be taken keeps its URI."""
    data, buffers = bytearray(), [{"byteLength": 0}]

    def add(more: bytes | bytearray | memoryview) -> int:
        data.extend(bytes(-len(data) % 4))
        data.extend(more)
        return len(data) - len(more)

    places: list[tuple[int, int]] = []
    for index, buffer in enumerate(content.get("buffers", [])):
        has_data = "uri" in buffer or (index == 0 and document.chunks)
        if has_data and may_take(buffer, companions):
            stored = changed[index] if index in changed else document.buffer(index).data
            if path := _file_of(buffer, companions):
                companions.embedded.append(path)
            places.append((0, add(stored[: buffer["byteLength"]])))
            buffers[0] = {key: value for key, value in buffer.items() if key != "uri"} | buffers[0]
        else:
            places.append((len(buffers), 0))
            buffers.append(buffer)
    views = content.setdefault("bufferViews", [])
    for view in [*views, *filter(None, (extension(each, *MESHOPT) for each in views))]:
        view["buffer"], start = places[view["buffer"]]
        if start:
            view["byteOffset"] = view.get("byteOffset", 0) + start
    for image in content.get("images", []):
        picture = _picture(image.get("uri"), companions)
        if kind := media_type(picture):
            views.append({"buffer": 0, "byteOffset": add(picture), "byteLength": len(picture)})
            image.update(bufferView=len(views) - 1, mimeType=kind)
            del image["uri"]
    if not data:  # a chunk cannot be empty
        add(bytes(4))
    buffers[0]["byteLength"] = len(data)
    content["buffers"] = buffers
    return data


def _picture(uri: str | None, companions: Companions) -> bytes:
    if not uri or is_embedded(uri):
        return embedded_bytes(uri) if uri else b""
    path = companions.find(referenced_name(uri, companions.folder), is_texture, "an image")
    if not (path and companions.may_copy(path)):
        return b""
    companions.embedded.append(path)
    return path.read_bytes()
