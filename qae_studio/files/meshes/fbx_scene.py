"""The shape that an FBX file's objects draw, at rest."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from qae_studio.files.meshes import detail, fbx_deformers, left_out, looks, scene
from qae_studio.files.meshes.fbx_document import FbxFile, Key, Properties, file_names, object_name
from qae_studio.files.meshes.fbx_records import Record
from qae_studio.files.meshes.patching import transform
from qae_studio.files.meshes.polygons import owners, stroke_points, thin_corners, triangulate
from qae_studio.files.meshes.references import Textures, file_name, is_drawable
from qae_studio.geometry.shape import Part, Shape

_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
INHERIT_BY_AXIS, INHERIT_WHOLE = 0, 1  # the third way skips the parent's own scale
_ONES = (1.0, 1.0, 1.0)


def euler_matrix(degrees: np.ndarray, order: str = "XYZ") -> np.ndarray:
    matrix = np.eye(4)
    for axis in map("XYZ".index, order):
        if degrees[axis]:
            matrix = scene.rotation(np.eye(3)[axis], degrees[axis]) @ matrix
    return matrix


def rotation_order(properties: Properties) -> str | None:
    """None where the order, and the rotations before and after, do not apply."""
    if properties.integer(b"RotationActive") and not properties.integer(
        b"RotationSpaceForLimitOnly"
    ):
        return _ORDERS[properties.integer(b"RotationOrder")]
    return None


def rigid_and_scale(properties: Properties) -> tuple[np.ndarray, np.ndarray]:
    """A model's local matrix is the first, with its pivots folded in, times the scale."""
    vector, order = properties.vector, rotation_order(properties)
    rigid = euler_matrix(vector(b"Lcl Rotation"), order or "XYZ")
    if order:
        rigid = (
            euler_matrix(vector(b"PreRotation")) @ rigid @ euler_matrix(vector(b"PostRotation")).T
        )
    scale, pivot = vector(b"Lcl Scaling", _ONES), vector(b"RotationPivot")
    inner = vector(b"ScalingOffset") + (1 - scale) * vector(b"ScalingPivot") - pivot
    outer = vector(b"Lcl Translation") + vector(b"RotationOffset") + pivot
    rigid[:3, 3] = outer + rigid[:3, :3] @ inner
    return rigid, scale


def geometric_matrix(properties: Properties) -> np.ndarray:
    return (
        scene.translation(properties.vector(b"GeometricTranslation"))
        @ euler_matrix(properties.vector(b"GeometricRotation"))
        @ scene.scaling(properties.vector(b"GeometricScaling", _ONES))
    )


class SceneReader:
    def __init__(self, document: FbxFile, folder: Path, appearance: bool) -> None:
        self.document, self.folder, self.appearance = document, folder, appearance
        self._textures = Textures()
        self._looks: dict[Key, looks.Look] = {}
        # For each model: the scale along its own axes, and the part of it that it inherited.
        self._scales = {document.scene: (np.ones(3), np.ones(3))}

    def shape(self) -> Shape:
        frame = self.document.declared_frame
        detail.leave_out(left_out.of_fbx(self.document))
        shape = scene.assemble(self._placed(), frame.up, self.document.declared_unit)
        return replace(shape, declared_front=frame.front)

    def _links(self, parent: Key) -> Iterator[tuple[Key, np.ndarray]]:
        above, handed_down = self._scales[parent]
        for child in dict.fromkeys(self.document.children(parent, b"Model")):
            properties = self.document.properties(self.document.objects[child])
            matrix, scale = rigid_and_scale(properties)
            inheritance, inherited = properties.integer(b"InheritType"), np.ones(3)
            if inheritance != INHERIT_WHOLE and above.all():
                inherited = above if inheritance == INHERIT_BY_AXIS else handed_down
                matrix[:3, :3] /= above[:, None]
            matrix[:3, :3] *= scale * inherited
            self._scales[child] = scale * inherited, inherited
            yield child, matrix

    def _placed(self) -> Iterator[scene.Placed]:
        document, uses = self.document, defaultdict(list)
        worlds = scene.world_matrices(document.scene, self._links)
        for model in list(worlds)[1:]:
            for key in [model, *document.children(model, b"Geometry")]:  # in version 6, the model
                geometry = document.objects[key]
                if geometry.first(b"Vertices") and geometry.values[-1] == b"Mesh":
                    is_deformed = geometry.first(b"Shape") or document.links_to(key, b"Deformer")
                    worn = self._worn(model) if self.appearance else ()
                    uses[key, worn, model if is_deformed else None].append(model)
        for (key, worn, deformed), models in uses.items():
            geometry = document.objects[key]
            vertices = geometry.array_of(b"Vertices").astype(float, copy=False).reshape(-1, 3)
            offsets = [geometric_matrix(document.properties(document.objects[m])) for m in models]
            stacks = [worlds[model] @ each for model, each in zip(models, offsets, strict=True)]
            if deformed is not None:
                vertices = fbx_deformers.blended(document, key, deformed, vertices)
                local = transform(vertices, offsets[0])
                posed = fbx_deformers.skinned(document, key, local, worlds, worlds[deformed][0])
                if posed is not None:
                    vertices, stacks = posed, [np.broadcast_to(scene.ONCE, stacks[0].shape)]
            names = [object_name(document.objects[model]) for model in models]
            yield from scene.named(self._mesh(geometry, vertices, worn), names, stacks)

    def _mesh(self, geometry: Record, vertices: np.ndarray, worn: tuple[looks.Look, ...]) -> Shape:
        indices = geometry.array_of(b"PolygonVertexIndex").astype(np.int64)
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
        strokes = stroke_points(vertices, thin_corners(indices[: sizes.sum()], sizes))
        return Shape(vertices, faces, parts=parts, strokes=strokes)

    def _worn(self, model: Key) -> tuple[looks.Look, ...]:
        worn = [self._look(material) for material in self.document.children(model, b"Material")]
        textures = self.document.children(model, b"Texture")  # version 6 hangs them on the model
        if len(textures) == 1 and (image := self._image(textures[0])):
            return tuple(look._replace(texture=image) for look in worn or [looks.Look()])
        return tuple(worn)

    def _look(self, material: Key) -> looks.Look:
        if material not in self._looks:
            document, record = self.document, self.document.objects[material]
            slots = list(left_out.fbx_textures(document, material))
            shown = [each for slot, each in slots if slot.endswith(left_out.FBX_COLOUR_SLOTS)]
            masks = [each for slot, each in slots if slot.endswith(left_out.FBX_OPACITY_SLOTS)]
            names = [
                {left_out.fbx_image_name(document, key) for key in keys} for keys in (shown, masks)
            ]
            properties = document.properties(record)
            colour = properties.values(b"DiffuseColor") or properties.values(b"Diffuse")
            self._looks[material] = looks.Look(
                looks.as_colour(colour),
                next(filter(None, map(self._image, shown)), None),
                looks.finish(object_name(record), _opacity(properties), bool(names[0] & names[1])),
            )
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


def _opacity(material: Properties) -> float:
    clear = (material.values(b"TransparencyFactor") or [0])[0]
    clear *= material.vector(b"TransparentColor", _ONES).mean()
    return float((material.values(b"Opacity") or [1 - clear])[0])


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
            rows = np.append(element.array_of(index), -1).astype(int).take(rows, mode="clip")
        return looks.Attribute(element.array_of(data).reshape(-1, width), rows)

    materials = np.zeros(len(faces), int)
    if (chosen := layer(b"Material", b"Materials", b"", 1)) and chosen.is_whole():
        materials = chosen.values[chosen.rows[:, 0], 0].astype(int)
    if colours := layer(b"Color", b"Colors", b"ColorIndex", 4):
        colours = colours._replace(values=looks.colour_bytes(colours.values[:, :3], 1))
    uv = layer(b"UV", b"UV", b"UVIndex", 2)
    normals = layer(b"Normal", b"Normals", b"NormalsIndex", 3) if detail.is_wanted() else None
    if normals:
        rest = geometry.array_of(b"Vertices").reshape(-1, 3)
        normals = looks.posed_normals(normals.without_repeats(), rest, vertices)
    return looks.split_parts(vertices, faces, materials, worn, uv, colours, normals)
