"""FBX 6 and 7, binary and text. Unless it is baked, a copy has one more null above the roots."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.files.meshes import scene
from qae_studio.files.meshes.baking import unless_impossible
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.fbx_baking import bake
from qae_studio.files.meshes.fbx_companions import bring_companions
from qae_studio.files.meshes.fbx_document import FbxFile
from qae_studio.files.meshes.fbx_editing import (
    POSE_NULL,
    count_more,
    count_objects,
    euler_degrees,
    is_pose_null,
    new_property,
    set_properties,
    table_name,
    vector_property,
)
from qae_studio.files.meshes.fbx_records import Id, New
from qae_studio.files.meshes.fbx_scene import (
    INHERIT_BY_AXIS,
    INHERIT_WHOLE,
    SceneReader,
    euler_matrix,
    rigid_and_scale,
)
from qae_studio.files.meshes.patching import Turn, Writer, verbatim, writing
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.units import UNITS, conversion

_POSE = (b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling")
_AXES = {b"CoordAxis": 0, b"UpAxis": 1, b"FrontAxis": 2}


def read(path: Path, appearance: bool) -> Shape:
    return SceneReader(FbxFile(path), path.parent, appearance).shape()


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    document = FbxFile(path)
    changed = bring_companions(document, companions)
    declared = document.declared_frame
    frame = _frame_of_copy(declared, turn)
    settings = _axis_properties(document, frame) if frame != declared else []
    if turn.unit and turn.unit != document.declared_unit:
        centimetres = conversion(turn.unit, UNITS["cm"])
        settings.append(new_property(document, b"UnitScaleFactor", b"double", centimetres))
    changed |= _turn(document, turn, frame.matrix @ declared.matrix.T, companions)
    if settings:
        _declare(document, settings)
    return writing(document.file.pieces()) if changed or settings else verbatim(path)


def _turn(document: FbxFile, turn: Turn, reframing: np.ndarray, companions: Companions) -> bool:
    """Returns whether anything changed."""
    roots = [document.objects[key] for key in document.children(document.scene, b"Model")]
    if turn.bake and (turn.moves or any(map(is_pose_null, roots))):
        with unless_impossible(companions.note):
            bake(document, turn, reframing)
            return True
    if turn.moves:
        _turn_bind_poses(document, turn.placement)
        if not _turn_wrapper(document, turn):
            _add_wrapper(document, turn)
    return turn.moves


def _frame_of_copy(declared: Frame, turn: Turn) -> Frame:
    frame = declared if turn.up in (None, declared.up) else Frame.with_up(turn.up)
    return Frame(frame.up, turn.front or frame.front)


def _axis_properties(document: FbxFile, frame: Frame) -> list[New]:
    old = [document.declared_axis(name, default) for name, default in _AXES.items()]
    axes = frame.matrix.T.astype(int)
    if np.linalg.det(old) < 0:
        axes[0] *= -1  # a left-handed file stays so, or importers would mirror it
    wanted = []
    for name, axis in zip(_AXES, axes, strict=True):
        wanted.append(new_property(document, name, b"int", int(np.abs(axis).argmax())))
        wanted.append(new_property(document, name + b"Sign", b"int", int(axis.sum())))
    return wanted


def _declare(document: FbxFile, wanted: list[New]) -> None:
    if document.settings:
        set_properties(document, document.settings, wanted)
    else:
        body = [New(b"Version", [1000]), New(table_name(document), (), wanted)]
        holder = document.objects_record if document.is_legacy else document.root
        holder.added.append(New(b"GlobalSettings", (), body))


def _pose_properties(
    document: FbxFile, turn: Turn, rigid: np.ndarray, scale: np.ndarray
) -> list[New]:
    """Of a null that had this rigid matrix and scale before the turn."""
    offset, degrees = (turn.placement @ rigid)[:3, 3], euler_degrees(turn.matrix @ rigid)
    vectors = zip(_POSE, (offset, degrees, scale * turn.scale), strict=True)
    return [vector_property(document, *each) for each in vectors]


def _hand_down_scale(document: FbxFile, parent: Any, turn: Turn) -> None:
    """A root may say that it ignores its parent's scale, which meant nothing until now."""
    for key in document.children(parent, b"Model") if turn.scale != 1 else []:
        record = document.objects[key]
        if document.properties(record).integer(b"InheritType") not in (
            INHERIT_BY_AXIS,
            INHERIT_WHOLE,
        ):
            set_properties(document, record, [_whole_inheritance(document)])


def _whole_inheritance(document: FbxFile) -> New:
    return new_property(document, b"InheritType", b"enum", INHERIT_WHOLE)


def _turn_wrapper(document: FbxFile, turn: Turn) -> bool:
    """Adds the turn to the null of an earlier copy, if that is still as it was left."""
    roots = document.children(document.scene, b"Model")
    if len(roots) != 1 or document.links_to(roots[0], b"AnimationCurveNode"):
        return False
    record = document.objects[roots[0]]
    if not is_pose_null(record):
        return False
    properties = document.properties(record)
    offset, degrees = map(properties.vector, _POSE[:2])
    rigid, scale = rigid_and_scale(properties)
    if not np.allclose(rigid, scene.translation(offset) @ euler_matrix(degrees)):
        return False
    set_properties(document, record, _pose_properties(document, turn, rigid, scale))
    _hand_down_scale(document, roots[0], turn)
    return True


def _add_wrapper(document: FbxFile, turn: Turn) -> None:
    key: Any
    if document.is_legacy:
        names = (POSE_NULL.name + b"_" * extra for extra in count())
        spelling = b"%s\0\1Model" if document.is_binary else b"Model::%s"
        key = next(spelling % name for name in names if spelling % name not in document.objects)
        identity, link_name = [key], b"Connect"
    else:
        key = Id(next(number for number in count(1_000_000) if number not in document.objects))
        identity, link_name = [key, POSE_NULL], b"C"
    properties = _pose_properties(document, turn, np.eye(4), np.ones(3))
    properties.append(_whole_inheritance(document))
    body = [
        New(b"Version", [232]),
        New(table_name(document), (), properties),
        New(b"Culling", [b"CullingOff"]),
    ]
    document.objects_record.added.append(New(b"Model", [*identity, b"Null"], body))
    for link in document.links_to(document.scene, b"Model"):
        link.record.changed[2] = key
    document.connections_record.added.append(New(link_name, [b"OO", key, document.scene_reference]))

    _hand_down_scale(document, document.scene, turn)
    count_objects(document, b"Model", 1)
    # A bind pose is valid only if it holds every ancestor of its bones.
    stored = turn.placement.T.ravel() + 0.0
    entry = [
        New(b"Node", [key]),
        New(b"Matrix", stored.tolist() if document.is_legacy else [stored]),
    ]
    for pose in document.objects_record.all(b"Pose"):
        if pose.values[-1] == b"BindPose" and pose.first(b"PoseNode"):
            pose.added.append(New(b"PoseNode", (), entry))
            count_more(pose.first(b"NbPoseNodes"), 1)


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
