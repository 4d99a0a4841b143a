"""glTF 2 and GLB. Unless it is baked, a copy has one more node above the scene's roots."""

import json
from base64 import b64encode
from pathlib import Path

from qae_studio.files.meshes import glb_writing
from qae_studio.files.meshes.baking import CannotBake, unless_impossible
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.gltf_baking import bake, pose_nodes
from qae_studio.files.meshes.gltf_companions import bring_companions
from qae_studio.files.meshes.gltf_data import (
    GltfFile,
    Json,
    binary_chunk,
    glb_head,
    is_embedded,
)
from qae_studio.files.meshes.gltf_packing import may_take, pack
from qae_studio.files.meshes.gltf_scene import SceneReader
from qae_studio.files.meshes.gltf_wrapper import wrap
from qae_studio.files.meshes.patching import Turn, Writer, verbatim, writing
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.units import UNITS


def read(path: Path, appearance: bool) -> Shape:
    return SceneReader(GltfFile(path), appearance).shape()


def encode(shape: Shape) -> bytes:
    return glb_writing.encode(shape)


def unit_of_copy(path: Path, asked: float) -> float:
    return UNITS["m"]


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    document = GltfFile(path)
    content, changed, differs = _turned(document, turn, companions)
    if not (bring_companions(content, companions, changed) or differs):
        return verbatim(path)
    for index, data in changed.items():
        buffer = content["buffers"][index]
        if is_embedded(buffer.get("uri", "")):
            buffer["uri"] = f"data:application/octet-stream;base64,{b64encode(data).decode()}"
    if document.chunks is None:
        return writing([_json_bytes(content, indent=2), b"\n"])
    if 0 in changed and "uri" not in content["buffers"][0]:
        return _glb(document, content, changed[0])
    head = glb_head(_json_bytes(content), len(document.chunks))
    return verbatim(path, start=document.chunks.start, head=head)


def plan_glb(path: Path, turn: Turn, companions: Companions) -> Writer:
    """As `plan`, with the buffers and images inside the copy."""
    document = GltfFile(path)
    content, changed, _ = _turned(document, turn, companions)
    data = pack(document, content, changed, companions)
    bring_companions(content, companions)
    return _glb(document, content, data)


def _turned(
    document: GltfFile, turn: Turn, companions: Companions
) -> tuple[Json, dict[int, bytearray], bool]:
    """The copy's JSON, new bytes for some of its buffers, and whether it differs at all."""
    if turn.up not in (None, "+Y"):
        companions.note(f"glTF is always +Y up, so viewers will not show {turn.up} as up")
    if turn.bake and (turn.moves or pose_nodes(document.json)):
        with unless_impossible(companions.note):
            buffers = document.json.get("buffers", [])
            if not all(may_take(buffer, companions) for buffer in buffers):
                raise CannotBake("a buffer is missing, or outside the folders that were named")
            return *bake(document, turn.placement), True
    if turn.moves:
        wrap(document.json, turn.placement, companions.note)
    return document.json, {}, turn.moves


def _glb(document: GltfFile, content: Json, data: bytearray) -> Writer:
    chunk, start = binary_chunk(data), document.other_chunks()
    if start is None or document.chunks is None:
        return writing([glb_head(_json_bytes(content), len(chunk)), chunk])
    head = glb_head(_json_bytes(content), len(chunk) + document.chunks.stop - start)
    return verbatim(document.path, start=start, head=head + chunk)


def _json_bytes(content: Json, indent: int | None = None) -> bytes:
    separators = None if indent else (",", ":")
    text = json.dumps(content, ensure_ascii=False, indent=indent, separators=separators)
    try:
        return text.encode(
            errors="surrogateescape"
        )  # bytes that were not UTF-8 go back as they were
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")
