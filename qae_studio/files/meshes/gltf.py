"""glTF 2 and GLB. A copy has one more node above the scene's roots; no buffer is touched."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.files.meshes import looks
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.gltf_companions import bring_companions
from qae_studio.files.meshes.gltf_data import (
    GltfFile,
    Json,
    binary_chunk,
    glb_head,
)
from qae_studio.files.meshes.gltf_scene import SceneReader
from qae_studio.files.meshes.gltf_wrapper import wrap
from qae_studio.files.meshes.patching import Turn, Writer, verbatim, writing
from qae_studio.geometry.shape import Part, Shape


def read(path: Path, appearance: bool) -> Shape:
    return SceneReader(GltfFile(path), appearance).shape()


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    document = GltfFile(path)
    if turn.up not in (None, "+Y"):
        companions.note(f"glTF is always +Y up, so viewers will not show {turn.up} as up")
    renamed = bring_companions(document.json, companions)
    if not (turn.moves or renamed):
        return verbatim(path)
    if turn.moves:
        wrap(document.json, turn.matrix, companions.note)
    if document.chunks is None:
        return writing([_json_bytes(document.json, indent=2), b"\n"])
    head = glb_head(_json_bytes(document.json), len(document.chunks))
    return verbatim(path, start=document.chunks.start, head=head)


def _json_bytes(content: Json, indent: int | None = None) -> bytes:
    separators = None if indent else (",", ":")
    text = json.dumps(content, ensure_ascii=False, indent=indent, separators=separators)
    try:
        return text.encode(
            errors="surrogateescape"
        )  # bytes that were not UTF-8 go back as they were
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


class _Builder:
    def __init__(self) -> None:
        self.content: Json = defaultdict(list, asset={"version": "2.0", "generator": "QAE Studio"})
        self.data = bytearray()

    def add(self, kind: str, item: Json) -> int:
        self.content[kind].append(item)
        return len(self.content[kind]) - 1

    def accessor(self, values: np.ndarray, **more: Any) -> int:
        is_index = values.ndim == 1
        stored = values.astype("<u4" if is_index else "<f4").tobytes()
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(stored)}
        self.data += stored
        accessor = {
            "bufferView": self.add("bufferViews", view | {"target": 34963 if is_index else 34962}),
            "componentType": 5125 if is_index else 5126,
            "count": len(values),
            "type": "SCALAR" if is_index else "VEC3",
        }
        return self.add("accessors", accessor | more)

    def primitive(self, part: Part) -> Json:
        points = part.vertices.astype(np.float32)
        bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        attributes = {"POSITION": self.accessor(points, **bounds)}
        surface: Json = {"metallicFactor": 0, "roughnessFactor": 0.7}
        if part.vertex_colours is not None:
            attributes["COLOR_0"] = self.accessor(looks.to_linear(part.vertex_colours / 255))
        elif part.colour is not None:
            surface["baseColorFactor"] = [*looks.to_linear(np.array(part.colour)).tolist(), 1]
        material = self.add("materials", {"pbrMetallicRoughness": surface})
        drawn = {"indices": self.accessor(part.faces.ravel())} if len(part.faces) else {"mode": 0}
        return {"attributes": attributes, "material": material} | drawn


def encode(shape: Shape) -> bytes:
    builder = _Builder()
    parts = shape.parts or [Part(shape.vertices, shape.faces)]
    primitives = [builder.primitive(part) for part in parts if len(part.vertices)]
    if not primitives:
        return glb_head(_json_bytes(builder.content), 0)
    node = builder.add("nodes", {"mesh": builder.add("meshes", {"primitives": primitives})})
    builder.content["scene"] = builder.add("scenes", {"nodes": [node]})
    builder.add("buffers", {"byteLength": len(builder.data)})
    chunk = binary_chunk(bytes(builder.data))
    return glb_head(_json_bytes(builder.content), len(chunk)) + chunk
