"""A glTF file's container, buffers and accessors."""

import base64
import json
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.files.meshes.limits import Allowance, CutShort, Refusal, check_counts, check_limit
from qae_studio.files.meshes.patching import open_source
from qae_studio.files.meshes.references import locate, referenced_name

Json = dict[str, Any]

_GLB_HEADER = struct.Struct("<4sIII4s")  # with the header of its first chunk
_CHUNK_HEADER = struct.Struct("<I4s")
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")


def extension(item: Json, *names: str) -> Json:
    """The first of these extensions that the item has, or an empty one."""
    present = item.get("extensions") or {}
    return next((present[name] for name in names if name in present), {})


def is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def embedded_bytes(uri: str) -> bytes:
    return base64.b64decode(uri[uri.index(",") + 1 :] + "==")


def buffer_test(buffer: Json, folder: Path) -> Callable[[Path], bool]:
    return partial(_is_buffer, length=buffer.get("byteLength", 0), folder=folder)


def _is_buffer(path: Path, length: int, folder: Path) -> bool:
    """A buffer has no signature, so it is known by two of: its suffix, place and length."""
    real = path.resolve()
    is_near = real.is_relative_to(folder.resolve())
    fits = abs(real.stat().st_size - length) < 8
    if real.suffix.lower() in _BUFFER_SUFFIXES:
        return is_near or fits
    hidden = is_near and any(part[0] == "." for part in real.relative_to(folder.resolve()).parts)
    with real.open("rb") as stream:
        return is_near and fits and not hidden and b"\0" in stream.read(1 << 16)


def glb_head(text: bytes, rest: int) -> bytes:
    """The start of a GLB with this JSON, which `rest` bytes of other chunks will follow."""
    text += b" " * (-len(text) % 4)
    length = _GLB_HEADER.size + len(text) + rest
    check_limit(length, (1 << 32) - 1, "bytes in a GLB")
    return _GLB_HEADER.pack(b"glTF", 2, length, len(text), b"JSON") + text


def binary_chunk(data: bytes | bytearray) -> bytes:
    padding = bytes(-len(data) % 4)
    return b"".join([_CHUNK_HEADER.pack(len(data) + len(padding), b"BIN\0"), data, padding])


class GltfFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.chunks: range | None = None  # in a GLB, the bytes that follow the JSON
        with open_source(path) as stream:
            text = stream.read(_GLB_HEADER.size)
            if text.startswith(b"glTF"):
                self.chunks = self._chunks(text)
                text = stream.read(self.chunks.start - len(text))
            else:
                text += stream.read()
        self.json = _parse(text)
        self.allowance = Allowance()
        self._buffers: dict[int, np.ndarray] = {}
        self._views: dict[int, np.ndarray] = {}
        self._accessors: dict[int, np.ndarray] = {}

    def _chunks(self, header: bytes) -> range:
        if len(header) < _GLB_HEADER.size:
            raise CutShort
        _, version, length, text_length, _ = _GLB_HEADER.unpack(header)
        _check_version(version)
        if not len(header) + text_length <= length <= self.path.stat().st_size:
            raise CutShort
        return range(len(header) + text_length, length)

    def get(self, kind: str, index: int) -> Json:
        items = self.json.get(kind, [])
        if not (isinstance(index, int) and 0 <= index < len(items)):
            raise Refusal(f"it refers to {kind}[{index}], which does not exist")
        return items[index]

    def buffer(self, index: int) -> np.ndarray:
        if index not in self._buffers:
            self._buffers[index] = self._load(self.get("buffers", index))
        return self._buffers[index]

    def _load(self, buffer: Json) -> np.ndarray:
        uri, length = buffer.get("uri"), buffer["byteLength"]
        self.allowance.spend(length)
        if uri and is_embedded(uri):
            return np.frombuffer(embedded_bytes(uri), np.uint8)
        if not uri:
            if not self.chunks:
                raise Refusal("one of its buffers has no data")
            start = self.chunks.start + _CHUNK_HEADER.size
            return np.fromfile(self.path, np.uint8, min(length, len(self.chunks)), offset=start)
        name = referenced_name(uri, self.path.parent)
        path = locate(name, self.path.parent)
        if path is None:
            raise Refusal(f"{name} is missing; it holds the geometry")
        if not buffer_test(buffer, self.path.parent)(path):
            raise Refusal(f"{name} is not a glTF buffer")
        if path.stat().st_size < length - 3:
            raise Refusal(f"{name} is cut short")
        return np.fromfile(path, np.uint8, length)

    def _stored(self, view: Json) -> np.ndarray:
        start, length = view.get("byteOffset", 0), view["byteLength"]
        data = self.buffer(view["buffer"])[start : start + length]
        if start < 0 or len(data) != length:
            raise Refusal("a buffer view reaches past the end of its buffer")
        return data

    def view(self, index: int) -> np.ndarray:
        """A buffer view's bytes, unpacked."""
        if index not in self._views:
            view = self.get("bufferViews", index)
            packed = extension(view, *MESHOPT)
            self._views[index] = self._unpacked(packed) if packed else self._stored(view)
        return self._views[index]

    def _unpacked(self, packed: Json) -> np.ndarray:
        import meshopt  # a native library: loaded only for the files that need it

        count, stride = packed["count"], packed["byteStride"]
        self.allowance.spend(count * stride)
        data, filter_name = self._stored(packed).tobytes(), packed.get("filter", "NONE")
        rows = meshopt.decode_gltf_buffer(data, count, stride, packed["mode"], filter_name)
        return rows.reshape(-1).view(np.uint8)

    def _rows(self, place: Json, component: int, count: int, width: int) -> np.ndarray:
        dtype = np.dtype(COMPONENTS[component])
        data, start = self.view(place["bufferView"]), place.get("byteOffset", 0)
        size = width * dtype.itemsize
        stride = self.get("bufferViews", place["bufferView"]).get("byteStride") or size
        if min(start, stride) < 0 or (count and start + (count - 1) * stride + size > len(data)):
            raise Refusal("an accessor reaches past the end of its buffer view")
        return np.ndarray((count, width), dtype, data.data, start, (stride, dtype.itemsize))

    def accessor(self, index: int) -> np.ndarray:
        """(count, width), in the type that it is stored in."""
        if index not in self._accessors:
            self._accessors[index] = self._decode(self.get("accessors", index))
        return self._accessors[index]

    def _decode(self, accessor: Json) -> np.ndarray:
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        component, sparse = accessor["componentType"], accessor.get("sparse")
        check_counts(vertices=count)
        if "bufferView" in accessor:
            values = self._rows(accessor, component, count, width)
        else:
            values = np.broadcast_to(np.zeros(width, COMPONENTS[component]), (count, width))
        if sparse:
            self.allowance.spend(values.nbytes)
            rows, values = self.sparse_rows(sparse), values.copy()
            values[rows] = self._rows(sparse["values"], component, sparse["count"], width)
        return values

    def sparse_rows(self, sparse: Json) -> np.ndarray:
        where = sparse["indices"]
        return self._rows(where, where["componentType"], sparse["count"], 1)[:, 0]

    @staticmethod
    def element_size(accessor: Json) -> int:
        return _WIDTHS[accessor["type"]] * np.dtype(COMPONENTS[accessor["componentType"]]).itemsize

    def other_chunks(self) -> int | None:
        """Where a GLB goes on after its binary chunk, if it does."""
        if not self.chunks:
            return None
        with open_source(self.path) as stream:
            stream.seek(self.chunks.start)
            length, kind = _CHUNK_HEADER.unpack(stream.read(_CHUNK_HEADER.size))
        start = self.chunks.start + (_CHUNK_HEADER.size + length if kind == b"BIN\0" else 0)
        return start if start < self.chunks.stop else None

    def real(self, index: int, values: np.ndarray | None = None) -> np.ndarray:
        """The accessor's values, or these of them, as the numbers that they stand for."""
        values = self.accessor(index) if values is None else values
        if values.dtype.kind != "f" and self.get("accessors", index).get("normalized"):
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values


def _parse(text: bytes) -> Json:
    try:
        content = json.loads(
            text.rstrip(b"\0").decode("utf-8-sig", "surrogateescape"), strict=False
        )
    except json.JSONDecodeError as error:
        if not error.doc.lstrip().startswith("{"):
            raise Refusal("not a glTF file: it is neither JSON nor GLB") from None
        if error.pos >= len(error.doc.rstrip()) or not error.doc.rstrip().endswith("}"):
            raise CutShort from None
        raise Refusal(f"its JSON is damaged: {error}") from None
    if not isinstance(content, dict):
        raise Refusal("not a glTF file: its JSON is not an object")
    is_first_version = isinstance(content.get("meshes"), dict)
    declared = str(content.get("asset", {}).get("version", 2)).split(".")[0]
    _check_version(1 if is_first_version else int(declared))
    return content


def _check_version(version: int) -> None:
    if version != 2:
        raise Refusal(f"it is glTF version {version}, and only version 2 is read; export it again")
