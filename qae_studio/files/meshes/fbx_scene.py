"""An FBX file's objects and connections, and the shape that they draw at rest."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.files.meshes import looks, scene
from qae_studio.files.meshes.fbx_binary import BINARY_MAGIC, BinaryFile
from qae_studio.files.meshes.fbx_records import Record
from qae_studio.files.meshes.fbx_text import TextFile
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.polygons import owners, triangulate
from qae_studio.files.meshes.references import Textures, file_name, is_drawable
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.shape import Part, Shape

Key = int | bytes  # version 7 knows an object by a number, version 6 by its name

_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
_INHERIT_BY_AXIS, _INHERIT_WHOLE = 0, 1  # the third way skips the parent's own scale
_ONES = (1.0, 1.0, 1.0)


def euler_matrix(degrees: np.ndarray, order: str = "XYZ") -> np.ndarray:
    matrix = np.eye(4)
    for axis in map("XYZ".index, order):
        if degrees[axis]:
            matrix = scene.rotation(np.eye(3)[axis], degrees[axis]) @ matrix
    return matrix


def property_records(record: Record | None) -> dict[bytes, Record]:
    table = record and (record.first(b"Properties70") or record.first(b"Properties60"))
    return {each.values[0]: each for each in table.children if each.values} if table else {}


class Properties:
    """An object's properties, over its template's."""

    def __init__(self, records: dict[bytes, Record], skip: int) -> None:
        self.records, self.skip = records, skip  # `skip` values describe each property

    def values(self, name: bytes) -> list[Any]:
        return self.records[name].values[self.skip :] if name in self.records else []

    def integer(self, name: bytes, default: int = 0) -> int:
        return int((self.values(name) or [default])[0])

    def vector(self, name: bytes, default: tuple[float, ...] = (0.0, 0.0, 0.0)) -> np.ndarray:
        values = self.values(name)
        return np.array(values[:3] if len(values) >= 3 else default, float)


class Document:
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
        self.objects: dict[Key, Record] = {
            each.values[0]: each for each in objects.children if each.values
        }
        self.is_legacy = not any(isinstance(key, int) for key in self.objects)
        legacy_scene = b"Scene\0\1Model" if self.is_binary else b"Model::Scene"
        self.scene: Key = legacy_scene if self.is_legacy else 0
        self.settings = self.root.first(b"GlobalSettings") or objects.first(b"GlobalSettings")
        self._links: dict[Key, list[Record]] = defaultdict(list)
        for link in connections.children:
            if link.values[0] in (b"OO", b"OP"):
                self._links[link.values[2]].append(link)
        definitions = self.root.first(b"Definitions")
        self._templates = {
            each.values[0]: property_records(each.first(b"PropertyTemplate"))
            for each in (definitions.all(b"ObjectType") if definitions else [])
        }

    def links_to(self, parent: Key, *kinds: bytes) -> list[Record]:
        """The connections that put objects of these kinds under `parent`."""
        return [
            link
            for link in self._links.get(parent, [])
            if link.values[1] in self.objects and self.objects[link.values[1]].name in kinds
        ]

    def children(self, parent: Key, kind: bytes) -> list[Key]:
        return [link.values[1] for link in self.links_to(parent, kind) if link.values[0] == b"OO"]

    def properties(self, record: Record | None) -> Properties:
        template = self._templates.get(record.name, {}) if record else {}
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

    def content(self, video: Record) -> bytes:
        """An embedded file, if there is one."""
        record = video.first(b"Content")
        stored = b"".join(v for v in record.values if isinstance(v, bytes)) if record else b""
        return stored if self.is_binary else base64.b64decode(stored + b"==")


def file_names(record: Record) -> list[Record]:
    """The records in which a texture or a video names its file, the relative one first."""
    found = (record.first(name) for name in (b"RelativeFilename", b"FileName", b"Filename"))
    return [each for each in found if each and each.values and each.values[0]]


def rigid_and_scale(properties: Properties) -> tuple[np.ndarray, np.ndarray]:
    """A model's local matrix is the first, with its pivots folded in, times the scale."""
    vector = properties.vector
    is_active = properties.integer(b"RotationActive") and not properties.integer(
        b"RotationSpaceForLimitOnly"
    )
    order = _ORDERS[properties.integer(b"RotationOrder")] if is_active else "XYZ"
    rigid = euler_matrix(vector(b"Lcl Rotation"), order)
    if is_active:
        rigid = (
            euler_matrix(vector(b"PreRotation")) @ rigid @ euler_matrix(vector(b"PostRotation")).T
        )
    scale, pivot = vector(b"Lcl Scaling", _ONES), vector(b"RotationPivot")
    inner = vector(b"ScalingOffset") + (1 - scale) * vector(b"ScalingPivot") - pivot
    outer = vector(b"Lcl Translation") + vector(b"RotationOffset") + pivot
    rigid[:3, 3] = outer + rigid[:3, :3] @ inner
    return rigid, scale


def _geometric_matrix(properties: Properties) -> np.ndarray:
    return (
        scene.translation(properties.vector(b"GeometricTranslation"))
        @ euler_matrix(properties.vector(b"GeometricRotation"))
        @ scene.scaling(properties.vector(b"GeometricScaling", _ONES))
    )


class SceneReader:
    def __init__(self, document: Document, folder: Path, appearance: bool) -> None:
        self.document, self.folder, self.appearance = document, folder, appearance
        self._textures = Textures()
        self._looks: dict[Key, looks.Look] = {}
        # For each model: the scale along its own axes, and the part of it that it inherited.
        self._scales = {document.scene: (np.ones(3), np.ones(3))}

    def shape(self) -> Shape:
        frame = self.document.declared_frame
        return replace(scene.assemble(self._placed(), frame.up), declared_front=frame.front)

    def _links(self, parent: Key) -> Iterator[tuple[Key, np.ndarray]]:
        above, handed_down = self._scales[parent]
        for child in dict.fromkeys(self.document.children(parent, b"Model")):
            properties = self.document.properties(self.document.objects[child])
            matrix, scale = rigid_and_scale(properties)
            inheritance, inherited = properties.integer(b"InheritType"), np.ones(3)
            if inheritance != _INHERIT_WHOLE and above.all():
                inherited = above if inheritance == _INHERIT_BY_AXIS else handed_down
                matrix[:3, :3] /= above[:, None]
            matrix[:3, :3] *= scale * inherited
            self._scales[child] = scale * inherited, inherited
            yield child, matrix

    def _placed(self) -> Iterator[scene.Placed]:
        document, uses = self.document, defaultdict(list)
        for key, matrices in scene.world_matrices(document.scene, self._links).items():
            if key == document.scene:
                continue
            model = document.objects[key]
            geometries = [document.objects[each] for each in document.children(key, b"Geometry")]
            for geometry in [model, *geometries]:  # version 6 keeps a mesh inside its model
                if geometry.first(b"Vertices") and geometry.values[-1] == b"Mesh":
                    worn = self._worn(key) if self.appearance else ()
                    placed = matrices @ _geometric_matrix(document.properties(model))
                    uses[geometry, worn].append(placed)
        for (geometry, worn), stacks in uses.items():
            yield self._mesh(geometry, worn), np.concatenate(stacks)

    def _mesh(self, geometry: Record, worn: tuple[looks.Look, ...]) -> Shape:
        vertices = _array(geometry, b"Vertices").astype(float, copy=False).reshape(-1, 3)
        indices = _array(geometry, b"PolygonVertexIndex").astype(np.int64)
        last = np.flatnonzero(indices < 0)  # a polygon's last index is stored inverted
        indices[last] = ~indices[last]
        sizes = np.diff(last, prepend=-1)
        corners = triangulate(vertices, indices[: sizes.sum()], sizes)
        faces = indices.astype(np.int32)[corners]
        parts: tuple[Part, ...] = ()
        if self.appearance and len(faces):
            polygons = np.repeat(owners(sizes, corners)[:, None], 3, axis=1)
            mappings = {b"ByPolygonVertex": corners, b"ByPolygon": polygons, b"AllSame": 0 * faces}
            parts = _parts(geometry, vertices, faces, mappings, list(worn))
        return Shape(vertices, faces, parts=parts)

    def _worn(self, model: Key) -> tuple[looks.Look, ...]:
        worn = [self._look(material) for material in self.document.children(model, b"Material")]
        textures = self.document.children(model, b"Texture")  # version 6 hangs them on the model
        if len(textures) == 1 and (image := self._image(textures[0])):
            return tuple(look._replace(texture=image) for look in worn or [looks.Look()])
        return tuple(worn)

    def _look(self, material: Key) -> looks.Look:
        if material not in self._looks:
            document, image = self.document, None
            for link in document.links_to(material, b"Texture", b"LayeredTexture"):
                slot = link.values[-1].lower() if link.values[0] == b"OP" else b""
                if slot.endswith((b"diffusecolor", b"basecolor", b"base_color_map", b"color_map")):
                    layers = document.children(link.values[1], b"Texture") or [link.values[1]]
                    image = image or self._image(layers[0])
            properties = document.properties(document.objects[material])
            colour = properties.values(b"DiffuseColor") or properties.values(b"Diffuse")
            self._looks[material] = looks.Look(looks.as_colour(colour), image)
        return self._looks[material]

    def _image(self, texture: Key) -> bytes | None:
        document = self.document
        names = [each.values[0] for each in file_names(document.objects[texture])]
        videos = [document.objects[each] for each in document.children(texture, b"Video")]
        # A file that several videos use is embedded in only one of them.
        videos += [
            video
            for video in document.objects_record.all(b"Video")
            if any(each.values[0] in names for each in file_names(video))
        ]
        for video in videos:
            if is_drawable(data := document.content(video)):
                return data
        loaded = (self._textures.load(file_name(name), self.folder) for name in names)
        return next(filter(None, loaded), None)


def _array(record: Record, name: bytes) -> np.ndarray:
    child = record.first(name)
    return child.array() if child else np.empty(0)


def _parts(
    geometry: Record,
    vertices: np.ndarray,
    faces: np.ndarray,
    mappings: dict[bytes, np.ndarray],
    worn: list[looks.Look],
) -> tuple[Part, ...]:
    def layer(name: bytes, data: bytes, index: bytes, width: int) -> looks.Attribute | None:
        element = geometry.first(b"LayerElement" + name)
        if element is None:
            return None
        rows = mappings.get(element.value_of(b"MappingInformationType"), faces)
        if element.value_of(b"ReferenceInformationType") != b"Direct" and element.first(index):
            rows = np.append(_array(element, index), -1).astype(int).take(rows, mode="clip")
        return looks.Attribute(_array(element, data).reshape(-1, width), rows)

    materials = np.zeros(len(faces), int)
    if (chosen := layer(b"Material", b"Materials", b"", 1)) and chosen.is_whole():
        materials = chosen.values[chosen.rows[:, 0], 0].astype(int)
    if colours := layer(b"Color", b"Colors", b"ColorIndex", 4):
        colours = colours._replace(values=looks.colour_bytes(colours.values[:, :3], 1))
    uv = layer(b"UV", b"UV", b"UVIndex", 2)
    return looks.split_parts(vertices, faces, materials, worn, uv, colours)
