"""Bakes a turn into an FBX file that has no deformers and no animation."""

from collections.abc import Iterator

import numpy as np

from qae_studio.files.meshes import baking, scene
from qae_studio.files.meshes.baking import CannotBake, Changes, axes, is_close, keeps_angles
from qae_studio.files.meshes.fbx_document import FbxFile, Key, Properties
from qae_studio.files.meshes.fbx_editing import (
    count_more,
    count_objects,
    euler_degrees,
    is_pose_null,
    set_properties,
    vector_property,
)
from qae_studio.files.meshes.fbx_records import Record
from qae_studio.files.meshes.fbx_scene import (
    INHERIT_BY_AXIS,
    INHERIT_WHOLE,
    euler_matrix,
    geometric_matrix,
    rigid_and_scale,
    rotation_order,
)
from qae_studio.files.meshes.patching import Turn, transform

_OBSTACLES = {
    b"Deformer": "it has a skin or blend shapes",
    b"Constraint": "it has constraints",
    b"Character": "it has a character rig",
}
_AIMED = (b"Camera", b"Light", b"LimbNode", b"Limb", b"Root", b"CameraStereo")
_LAYERS = {b"Normal": True, b"Tangent": False, b"Binormal": False}  # whether they are normals
_LIMITS = [
    kind + end + bytes([axis])
    for kind in (b"Translation", b"Rotation", b"Scaling")
    for end in (b"Min", b"Max")
    for axis in b"XYZ"
]
_LENGTHS = (b"NearPlane", b"FarPlane", b"FocusDistance", b"DecayStart")

Vectors = dict[bytes, np.ndarray]


def bake(document: FbxFile, turn: Turn, reframing: np.ndarray) -> None:
    """`reframing` leads from the axes that the file declared to those that its copy does."""
    objects = document.objects_record
    for record in objects.children:
        if record.name in _OBSTACLES or record.first(b"Shape"):
            raise CannotBake(_OBSTACLES.get(record.name, _OBSTACLES[b"Deformer"]))
        if record.name == b"Geometry" and record.values[-1] != b"Mesh":
            raise CannotBake("it has geometry other than meshes")
    takes = document.root.first(b"Takes")
    if takes and any(take.first(b"Model") for take in takes.all(b"Take")):
        raise CannotBake("it is animated")
    baker = _Baker(document, turn, reframing)
    planned = list(baker.models())
    arrays = list(baker.poses())
    for key in (key for key in document.objects if key in baker.changes.of_held):
        geometry, change = document.objects[key], baker.changes.of_held[key]
        arrays += _geometry(geometry, change)
        planned.append((geometry, _box(document, geometry, change)))
    # Only now, when all is known to be possible, is anything changed.
    for record, vectors in planned:
        set_properties(document, record, [vector_property(document, *v) for v in vectors.items()])
    for record, values in arrays:
        record.set_array(values.ravel() + 0.0)
    for key in baker.removed:
        _remove_null(document, key)
    for record in objects.all(b"NodeAttribute") + objects.all(b"Model"):
        properties = document.properties(record, inherit=False)
        for name in _LENGTHS if turn.scale != 1 else ():
            for length in properties.values(name)[:1]:
                properties.records[name].changed[properties.skip] = length * float(turn.scale)


class _Baker:
    def __init__(self, document: FbxFile, turn: Turn, reframing: np.ndarray) -> None:
        self.document, self.turn, self.reframing = document, turn, reframing
        keys = [key for key, record in document.objects.items() if record.name == b"Model"]
        self.held = {key: self._held(key) for key in keys}
        self.changes = Changes(each for held in self.held.values() for each in held)
        self.of_model: dict[Key, np.ndarray] = {}
        self.removed: list[Key] = []

    def _held(self, model: Key) -> list[Key]:
        keys = [model, *self.document.children(model, b"Geometry")]  # in version 6, the model
        return [key for key in keys if self.document.objects[key].first(b"Vertices")]

    def _below(self, parent: Key) -> list[Key]:
        return list(dict.fromkeys(self.document.children(parent, b"Model")))

    def models(self) -> Iterator[tuple[Record, Vectors]]:
        document = self.document
        pending = [(key, self.turn.placement, True) for key in self._below(document.scene)]
        for key, outer, is_root in pending:
            if key in self.of_model:
                raise CannotBake("one of its objects has two parents")
            record = document.objects[key]
            properties = document.properties(record)
            curves = (
                document.links_to(link.child, b"AnimationCurve")
                for link in document.links_to(key, b"AnimationCurveNode")
            )
            if any(curves):
                raise CannotBake("it is animated")
            if any(map(properties.integer, _LIMITS)):
                raise CannotBake("it limits how its objects may move")
            rigid, scale = rigid_and_scale(properties)
            local = rigid @ scene.scaling(scale)
            is_ours = is_root and is_pose_null(record)
            if is_ours:
                self.removed.append(key)
                self.of_model[key], new = outer @ local, np.eye(4)
            else:
                wanted = self._cancelled(local) if is_root else None
                vectors, new = self._model(key, properties, outer, local, wanted)
                yield record, vectors
            for child in self._below(key):
                _check_inheritance(document.properties(document.objects[child]), local, new)
                pending.append((child, self.of_model[key], is_ours))

    def _cancelled(self, local: np.ndarray) -> np.ndarray | None:
        """Blender's roots are turned and scaled to suit the file's axes and unit, which change."""
        rotation, scale = axes(local), baking.scales(local)
        is_undone = is_close(self.reframing @ rotation, np.eye(3))
        is_undone &= not np.array_equal(self.reframing, np.eye(3))
        is_unscaled = self.turn.scale != 1 and is_close(scale * self.turn.scale, np.ones(3))
        if not (is_undone or is_unscaled):
            return None
        return (np.eye(3) if is_undone else rotation) * (1 if is_unscaled else scale)

    def _model(
        self,
        key: Key,
        properties: Properties,
        outer: np.ndarray,
        local: np.ndarray,
        wanted: np.ndarray | None,
    ) -> tuple[Vectors, np.ndarray]:
        """The properties that differ, and the new matrix."""
        offset, held = geometric_matrix(properties), self.held[key]
        has_offset = bool(held) and not np.array_equal(offset, np.eye(4))
        is_aimed = self.document.objects[key].values[-1] in _AIMED
        change, new = self.changes.choose(
            outer, local, [] if has_offset else held, is_aimed=is_aimed, wanted=wanted
        )
        self.of_model[key] = change
        old = {name: properties.vector(name) for name in (b"RotationPivot", b"ScalingPivot")}
        vectors = {name: change[:3, :3] @ pivot for name, pivot in old.items()}
        for name in (name for name, pivot in old.items() if pivot.any()):
            vectors[name] += change[:3, 3]
        if not np.array_equal(new[:3, :3], local[:3, :3]):
            rotation, vectors[b"Lcl Scaling"] = _split(new, properties, b"Lcl Scaling")
            if order := rotation_order(properties):
                pre, post = (
                    euler_matrix(properties.vector(n + b"Rotation")) for n in (b"Pre", b"Post")
                )
                rotation = pre.T @ rotation @ post
            vectors[b"Lcl Rotation"] = euler_degrees(rotation, order or "XYZ")
        # With all the rest in place, the translation is what is still missing.
        without, _ = rigid_and_scale(
            properties.with_vectors(vectors | {b"Lcl Translation": np.zeros(3)})
        )
        vectors[b"Lcl Translation"] = new[:3, 3] - without[:3, 3]
        if has_offset:
            _, moved = self.changes.choose(change, offset, held)
            vectors[b"GeometricTranslation"] = moved[:3, 3]
            if not np.array_equal(moved[:3, :3], offset[:3, :3]):
                rotation, vectors[b"GeometricScaling"] = _split(
                    moved, properties, b"GeometricScaling"
                )
                vectors[b"GeometricRotation"] = euler_degrees(rotation)
        differing = {
            name: vector
            for name, vector in vectors.items()
            if name.endswith(b"Scaling") or not np.array_equal(vector, properties.vector(name))
        }
        return differing, new

    def poses(self) -> Iterator[tuple[Record, np.ndarray]]:
        for pose in self.document.objects_record.all(b"Pose"):
            for entry in pose.all(b"PoseNode"):
                key, stored = entry.value_of(b"Node"), entry.first(b"Matrix")
                if key in self.of_model and stored and not entry.value_of(b"Local"):
                    world = self.turn.placement @ stored.array().reshape(4, 4).T
                    yield stored, (world @ np.linalg.inv(self.of_model[key])).T


def _check_inheritance(child: Properties, old: np.ndarray, new: np.ndarray) -> None:
    """The three ways to inherit a parent's scale must come to the same, before and after."""
    way = child.integer(b"InheritType")
    for parent in (old, new) if way != INHERIT_WHOLE else ():
        is_even = keeps_angles(parent) and np.linalg.det(parent) > 0
        if not (is_even if way == INHERIT_BY_AXIS else is_close(baking.scales(parent), np.ones(3))):
            raise CannotBake("some of its objects do not inherit their parent's whole scale")


def _split(
    matrix: np.ndarray, properties: Properties, name: bytes
) -> tuple[np.ndarray, np.ndarray]:
    """A rotation, and a scale with the signs that this property has."""
    scale = baking.scales(matrix) * np.sign(properties.vector(name, (1.0, 1.0, 1.0)))
    return baking.affine(matrix[:3, :3] / scale), scale


def _geometry(geometry: Record, change: np.ndarray) -> Iterator[tuple[Record, np.ndarray]]:
    if np.array_equal(change, np.eye(4)):
        return
    lists = [(geometry.first(b"Normals"), True)]  # before there were layers
    for name, are_normals in _LAYERS.items():
        layers = geometry.all(b"LayerElement" + name)
        lists += [(layer.first(name + b"s"), are_normals) for layer in layers]
    for record, are_normals in lists:
        if record and len(values := record.array().reshape(-1, 3)):
            yield record, baking.directions(values, change, are_normals=are_normals)
    if (record := geometry.first(b"Vertices")) and len(values := record.array().reshape(-1, 3)):
        yield record, transform(values, change)


def _box(document: FbxFile, geometry: Record, change: np.ndarray) -> Vectors:
    """Only where the file states one."""
    stated, names = document.properties(geometry, inherit=False), (b"BBoxMin", b"BBoxMax")
    if not any(stated.vector(name).any() for name in names):
        return {}
    moved = transform(geometry.array_of(b"Vertices").reshape(-1, 3), change)
    return dict(zip(names, (moved.min(axis=0), moved.max(axis=0)), strict=True))


def _remove_null(document: FbxFile, key: Key) -> None:
    gone = [key, *document.children(key, b"NodeAttribute")]
    for link in document.links_to(key, b"Model"):
        link.record.changed[2] = document.scene_reference
    for record in document.connections_record.children:
        if record.values[1] in gone:
            record.is_removed = True
    for pose in document.objects_record.all(b"Pose"):
        for entry in (each for each in pose.all(b"PoseNode") if each.value_of(b"Node") == key):
            entry.is_removed = True
            count_more(pose.first(b"NbPoseNodes"), -1)
    for each in gone:
        document.objects[each].is_removed = True
        count_objects(document, document.objects[each].name, -1)
