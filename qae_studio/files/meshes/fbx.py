"""FBX 6 and 7, binary and text. A copy has one more null above the scene's roots."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.files.meshes import scene
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.fbx_companions import bring_companions
from qae_studio.files.meshes.fbx_document import FbxFile, Key, property_records
from qae_studio.files.meshes.fbx_records import Id, Name, New, Record
from qae_studio.files.meshes.fbx_scene import SceneReader, euler_matrix, rigid_and_scale
from qae_studio.files.meshes.patching import WRAPPER_NAME, Turn, Writer, verbatim, writing
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.shape import Shape

_WRAPPER = Name(b"Model", WRAPPER_NAME.encode())
_WRAPPER_SPELLINGS = (b"%s::%s" % _WRAPPER, b"%s\0\1%s" % _WRAPPER[::-1])
_POSE = (b"Lcl Translation", b"Lcl Rotation")
_AXES = {b"CoordAxis": 0, b"UpAxis": 1, b"FrontAxis": 2}


def read(path: Path, appearance: bool) -> Shape:
    return SceneReader(FbxFile(path), path.parent, appearance).shape()


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    document = FbxFile(path)
    changed = bring_companions(document, companions)
    if (frame := _frame_of_copy(document.declared_frame, turn)) != document.declared_frame:
        _declare_axes(document, frame)
        changed = True
    if turn.moves:
        _turn_bind_poses(document, turn.matrix)
        if not _turn_wrapper(document, turn.matrix):
            _add_wrapper(document, turn.matrix)
    return writing(document.file.pieces()) if changed or turn.moves else verbatim(path)


def _property(document: FbxFile, name: bytes, kind: bytes, *values: Any) -> New:
    is_animatable = name.startswith(b"Lcl")
    if document.is_legacy:
        return New(b"Property", [name, kind, b"A+" if is_animatable else b"", *values])
    label = b"Integer" if kind == b"int" else b""
    return New(b"P", [name, kind, label, b"A" if is_animatable else b"", *values])


def _table_name(document: FbxFile) -> bytes:
    return b"Properties60" if document.is_legacy else b"Properties70"


def _set_properties(document: FbxFile, record: Record, wanted: list[New]) -> None:
    table, present = record.first(_table_name(document)), property_records(record)
    if table is None:
        record.added.append(New(_table_name(document), (), wanted))
        return
    skip = document.properties(record).skip
    for new in wanted:
        if new.values[0] in present:
            present[new.values[0]].changed.update(enumerate(new.values[skip:], skip))
        else:
            table.added.append(new)


def _frame_of_copy(declared: Frame, turn: Turn) -> Frame:
    frame = declared if turn.up in (None, declared.up) else Frame.with_up(turn.up)
    return Frame(frame.up, turn.front or frame.front)


def _declare_axes(document: FbxFile, frame: Frame) -> None:
    old = [document.declared_axis(name, default) for name, default in _AXES.items()]
    axes = frame.matrix.T.astype(int)
    if np.linalg.det(old) < 0:
        axes[0] *= -1  # a left-handed file stays so, or importers would mirror it
    wanted = []
    for name, axis in zip(_AXES, axes, strict=True):
        wanted.append(_property(document, name, b"int", int(np.abs(axis).argmax())))
        wanted.append(_property(document, name + b"Sign", b"int", int(axis.sum())))
    if document.settings:
        _set_properties(document, document.settings, wanted)
    else:
        body = [New(b"Version", [1000]), New(_table_name(document), (), wanted)]
        holder = document.objects_record if document.is_legacy else document.root
        holder.added.append(New(b"GlobalSettings", (), body))


def _euler_degrees(matrix: np.ndarray) -> np.ndarray:
    """X, then Y, then Z. Z comes from what X and Y leave, which holds at gimbal lock too."""
    x = np.arctan2(matrix[2, 1], matrix[2, 2]) if np.hypot(*matrix[2, 1:3]) > 1e-12 else 0.0
    y = np.arctan2(-matrix[2, 0], np.hypot(*matrix[2, 1:3]))
    rest = matrix @ euler_matrix(np.degrees([x, y, 0])).T
    return np.round(np.degrees([x, y, np.arctan2(rest[1, 0], rest[0, 0])]), 12) + 0.0


def _pose_properties(document: FbxFile, matrix: np.ndarray) -> list[New]:
    vectors = (matrix[:3, 3] + 0.0, _euler_degrees(matrix))
    return [
        _property(document, name, name, *vector.tolist())
        for name, vector in zip(_POSE, vectors, strict=True)
    ]


def _turn_wrapper(document: FbxFile, matrix: np.ndarray) -> bool:
    """Adds the turn to the null of an earlier copy, if that is still as it was left."""
    roots = document.children(document.scene, b"Model")
    if len(roots) != 1 or document.links_to(roots[0], b"AnimationCurveNode"):
        return False
    record = document.objects[roots[0]]
    if record.values[-2] not in _WRAPPER_SPELLINGS:
        return False
    properties = document.properties(record)
    offset, degrees = map(properties.vector, _POSE)
    rigid, _ = rigid_and_scale(properties)
    if not np.allclose(rigid, scene.translation(offset) @ euler_matrix(degrees)):
        return False
    _set_properties(document, record, _pose_properties(document, matrix @ rigid))
    return True


def _add_wrapper(document: FbxFile, matrix: np.ndarray) -> None:
    key: Any
    scene_key: Key = document.scene
    if document.is_legacy:
        names = (_WRAPPER.name + b"_" * extra for extra in count())
        spelling = b"%s\0\1Model" if document.is_binary else b"Model::%s"
        key = next(spelling % name for name in names if spelling % name not in document.objects)
        identity, link_name = [key], b"Connect"
    else:
        key = Id(next(number for number in count(1_000_000) if number not in document.objects))
        identity, link_name, scene_key = [key, _WRAPPER], b"C", Id(0)
    properties = [
        *_pose_properties(document, matrix),
        _property(document, b"Lcl Scaling", b"Lcl Scaling", 1.0, 1.0, 1.0),
        _property(document, b"InheritType", b"enum", 1),
    ]
    body = [
        New(b"Version", [232]),
        New(_table_name(document), (), properties),
        New(b"Culling", [b"CullingOff"]),
    ]
    document.objects_record.added.append(New(b"Model", [*identity, b"Null"], body))
    for link in document.links_to(document.scene, b"Model"):
        link.record.changed[2] = key
    document.connections_record.added.append(New(link_name, [b"OO", key, scene_key]))

    if definitions := document.root.first(b"Definitions"):
        models = [each for each in definitions.all(b"ObjectType") if each.values == [b"Model"]]
        for holder in [definitions, *models]:
            _count_one_more(holder.first(b"Count"))
    # A bind pose is valid only if it holds every ancestor of its bones.
    stored = matrix.T.ravel() + 0.0
    entry = [
        New(b"Node", [key]),
        New(b"Matrix", stored.tolist() if document.is_legacy else [stored]),
    ]
    for pose in document.objects_record.all(b"Pose"):
        if pose.values[-1] == b"BindPose" and pose.first(b"PoseNode"):
            pose.added.append(New(b"PoseNode", (), entry))
            _count_one_more(pose.first(b"NbPoseNodes"))


def _count_one_more(counter: Record | None) -> None:
    if counter and counter.values:
        counter.changed[0] = counter.values[0] + 1


def _turn_bind_poses(document: FbxFile, matrix: np.ndarray) -> None:
    """Turns the matrices that are in world space. A cluster's Transform is in its bone's."""
    objects = document.objects_record
    entries = [entry for pose in objects.all(b"Pose") for entry in pose.all(b"PoseNode")]
    records = [entry.first(b"Matrix") for entry in entries if not entry.value_of(b"Local")]
    for deformer in objects.all(b"Deformer"):
        records += [deformer.first(b"TransformLink"), deformer.first(b"TransformAssociateModel")]
    for record in filter(None, records):
        if len(stored := record.array()) == 16:
            record.set_array((matrix @ stored.reshape(4, 4).T).T.ravel() + 0.0)
