"""An FBX file's objects, their properties, and the connections between them."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qae_studio.files.meshes.fbx_binary import BINARY_MAGIC, BinaryFile
from qae_studio.files.meshes.fbx_records import Id, Record
from qae_studio.files.meshes.fbx_text import TextFile
from qae_studio.files.meshes.limits import Refusal
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.units import UNITS, stated_unit

# Version 7 knows an object by a number, version 6 by its name. Namesakes get a count beside it.
Key = int | bytes | tuple[int | bytes, int]


class Link(NamedTuple):
    child: Key
    record: Record


def property_records(record: Record | None) -> dict[bytes, Record]:
    table = record and (record.first(b"Properties70") or record.first(b"Properties60"))
    return {each.values[0]: each for each in table.children if each.values} if table else {}


class Properties:
    """An object's properties, over its template's."""

    def __init__(self, records: dict[bytes, Record], skip: int) -> None:
        self.records, self.skip = records, skip  # `skip` values describe each property
        self._given: dict[bytes, np.ndarray] = {}

    def with_vectors(self, vectors: dict[bytes, np.ndarray]) -> "Properties":
        other = Properties(self.records, self.skip)
        other._given = vectors
        return other

    def values(self, name: bytes) -> list[Any]:
        if name in self._given:
            return self._given[name].tolist()
        return self.records[name].values[self.skip :] if name in self.records else []

    def integer(self, name: bytes, default: int = 0) -> int:
        return int((self.values(name) or [default])[0])

    def vector(self, name: bytes, default: tuple[float, ...] = (0.0, 0.0, 0.0)) -> np.ndarray:
        values = self.values(name)
        return np.array(values[:3] if len(values) >= 3 else default, float)


class FbxFile:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.is_binary = data.startswith(BINARY_MAGIC)
        if data.startswith(BINARY_MAGIC[:-1] + b" "):
            raise Refusal("the file is damaged: it is binary FBX that was saved as text")
        if not self.is_binary and b"Objects:" not in data:
            raise Refusal("not an FBX file of version 6 or 7, or cut short before its objects")
        self.file = BinaryFile(data) if self.is_binary else TextFile(data)
        self.root: Record = self.file.root
        objects, connections = self.root.first(b"Objects"), self.root.first(b"Connections")
        if not (objects and connections):
            raise Refusal("it has no objects or no connections: it is cut short, or before FBX 6")
        self.objects_record, self.connections_record = objects, connections
        self.objects: dict[Key, Record] = {}
        self._namesakes: dict[int | bytes, list[Key]] = {}
        for each in (each for each in objects.children if each.values):
            keys = self._namesakes.setdefault(name := each.values[0], [])
            keys.append((name, len(keys)) if keys else name)
            self.objects[keys[-1]] = each
        self.is_legacy = not any(isinstance(key, int) for key in self.objects)
        legacy_scene = b"Scene\0\1Model" if self.is_binary else b"Model::Scene"
        self.scene: Key = legacy_scene if self.is_legacy else 0
        self.scene_reference = legacy_scene if self.is_legacy else Id(0)
        self.settings = self.root.first(b"GlobalSettings") or objects.first(b"GlobalSettings")
        self._links: dict[Key, list[Link]] = defaultdict(list)
        for parent, link in self._connections():
            self._links[parent].append(link)
        definitions = self.root.first(b"Definitions")
        self._templates = {
            each.values[0]: property_records(each.first(b"PropertyTemplate"))
            for each in (definitions.all(b"ObjectType") if definitions else [])
        }

    def _connections(self) -> Iterator[tuple[Key, Link]]:
        """Each with its parent. Namesakes are told apart by the order of their connections."""
        records = [
            each
            for each in self.connections_record.children
            if each.values[0] in (b"OO", b"OP") and each.values[1] in self.objects
        ]
        repeats = Counter(tuple(each.values) for each in records)
        seen: Counter[tuple] = Counter()
        latest: dict[Key, Link] = {}
        above: dict[Key, Key] = {}
        for record in records:
            child, parent = record.values[1:3]
            children, parents = self._namesakes[child], self._namesakes.get(parent, [parent])
            kind = self.objects[parent].name if parent in self.objects else b"Model"
            spelling = tuple(record.values)
            if len(parents) == repeats[spelling]:  # one for each of them
                parent = parents[seen[spelling]]
            elif parent in latest:
                parent = latest[parent].child
            link = Link(children[min(seen[child, kind], len(children) - 1)], record)
            seen.update([spelling, (child, kind)])
            if kind == b"Model":
                latest[child], above[child] = link, parent
            yield parent, link
        for child, link in latest.items():  # one connection may stand for all of a name
            if self.objects[child].name == b"Model":
                for key in self._namesakes[link.record.values[1]][seen[child, b"Model"] :]:
                    yield above[child], Link(key, link.record)

    def links_to(self, parent: Key, *kinds: bytes) -> list[Link]:
        """The connections that put objects of these kinds under `parent`."""
        links = self._links.get(parent, [])
        return [link for link in links if self.objects[link.child].name in kinds]

    def children(self, parent: Key, kind: bytes) -> list[Key]:
        return [key for key, record in self.links_to(parent, kind) if record.values[0] == b"OO"]

    def properties(self, record: Record | None, *, inherit: bool = True) -> Properties:
        template = self._templates.get(record.name, {}) if record and inherit else {}
        return Properties(template | property_records(record), 3 if self.is_legacy else 4)

    def declared_axis(self, name: bytes, default: int) -> np.ndarray:
        settings = self.properties(self.settings)
        sign = -1 if settings.integer(name + b"Sign", 1) < 0 else 1
        return sign * np.eye(3)[settings.integer(name, default)]

    @property
    def declared_frame(self) -> Frame:
        """The front axis points at the viewer, so it is the way that a shape faces."""
        up, front = (
            ("+" if axis.sum() > 0 else "-") + "XYZ"[np.abs(axis).argmax()]
            for axis in (self.declared_axis(b"UpAxis", 1), self.declared_axis(b"FrontAxis", 2))
        )
        return Frame.with_up(up) if up[1] == front[1] else Frame(up, front)

    @property
    def declared_unit(self) -> float | None:
        centimetres, *_ = self.properties(self.settings).values(b"UnitScaleFactor") or [1]
        return None if isinstance(centimetres, bytes) else stated_unit(centimetres * UNITS["cm"])

    def content(self, video: Record) -> bytes:
        """An embedded file, if there is one."""
        record = video.first(b"Content")
        stored = b"".join(v for v in record.values if isinstance(v, bytes)) if record else b""
        return stored if self.is_binary else base64.b64decode(stored + b"==")


def object_name(record: Record) -> str:
    """Text has its kind before it, and the binary form after it."""
    spelled = next((each for each in record.values[:2] if isinstance(each, bytes)), b"")
    name = spelled.split(b"\0\1")[0] if b"\0\1" in spelled else spelled.split(b"::", 1)[-1]
    return name.decode(errors="replace")


def file_names(record: Record) -> list[Record]:
    """The records in which a texture or a video names its file, the relative one first."""
    found = (record.first(name) for name in (b"RelativeFilename", b"FileName", b"Filename"))
    return [each for each in found if each and each.values and each.values[0]]
