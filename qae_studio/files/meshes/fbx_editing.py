"""Setting an FBX file's properties and counts."""

from typing import Any

import numpy as np

from qae_studio.files.meshes.fbx_document import FbxFile, property_records
from qae_studio.files.meshes.fbx_records import Name, New, Record
from qae_studio.files.meshes.fbx_scene import euler_matrix
from qae_studio.files.meshes.patching import WRAPPER_NAME

POSE_NULL = Name(b"Model", WRAPPER_NAME.encode())
_SPELLINGS = (b"%s::%s" % POSE_NULL, b"%s\0\1%s" % POSE_NULL[::-1])
_LABELS = {b"int": b"Integer", b"double": b"Number", b"Vector3D": b"Vector"}


def is_pose_null(model: Record) -> bool:
    return model.values[-2] in _SPELLINGS and model.values[-1] == b"Null"


def new_property(document: FbxFile, name: bytes, kind: bytes, *values: Any) -> New:
    is_animatable = name.startswith(b"Lcl")
    if document.is_legacy:
        return New(b"Property", [name, kind, b"A+" if is_animatable else b"", *values])
    return New(b"P", [name, kind, _LABELS.get(kind, b""), b"A" if is_animatable else b"", *values])


def vector_property(document: FbxFile, name: bytes, vector: np.ndarray) -> New:
    kind = name if name.startswith(b"Lcl") else b"Vector3D"
    return new_property(document, name, kind, *(vector + 0.0).tolist())


def table_name(document: FbxFile) -> bytes:
    return b"Properties60" if document.is_legacy else b"Properties70"


def set_properties(document: FbxFile, record: Record, wanted: list[New]) -> None:
    table, present = record.first(table_name(document)), property_records(record)
    if table is None:
        record.added += [New(table_name(document), (), wanted)] if wanted else []
        return
    skip = document.properties(record).skip
    for new in wanted:
        if new.values[0] in present:
            present[new.values[0]].changed.update(enumerate(new.values[skip:], skip))
        else:
            table.added.append(new)


def count_more(counter: Record | None, more: int) -> None:
    if counter and counter.values:
        counter.changed[0] = counter.changed.get(0, counter.values[0]) + more


def count_objects(document: FbxFile, kind: bytes, more: int) -> None:
    if definitions := document.root.first(b"Definitions"):
        of_kind = [each for each in definitions.all(b"ObjectType") if each.values == [kind]]
        for holder in [definitions, *of_kind]:
            count_more(holder.first(b"Count"), more)


def euler_degrees(matrix: np.ndarray, order: str = "XYZ") -> np.ndarray:
    """The last angle comes from what the first two leave, which holds at gimbal lock too."""
    swap = np.eye(3)[["XYZ".index(axis) for axis in order]]  # makes the order X, Y, Z
    matrix = swap @ matrix[:3, :3] @ swap.T
    x = np.arctan2(matrix[2, 1], matrix[2, 2]) if np.hypot(*matrix[2, 1:]) > 1e-12 else 0.0
    y = np.arctan2(-matrix[2, 0], np.hypot(*matrix[2, 1:]))
    rest = matrix @ euler_matrix(np.degrees([x, y, 0]))[:3, :3].T
    degrees = np.degrees([x, y, np.arctan2(rest[1, 0], rest[0, 0])]) * round(np.linalg.det(swap))
    return np.round(degrees @ swap, 12) + 0.0
