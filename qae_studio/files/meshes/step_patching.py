"""Turning a STEP file in its own text, which keeps all that OpenCASCADE does not model.

Every point and direction in space is moved by M, in each part alike. A placement P of a part in an
assembly then becomes M P M⁻¹, so the whole turns by M, and each part's origin stays the origin.
"""

import re
from collections import Counter

import numpy as np

from qae_studio.files.meshes.patching import Edit, edited, transform

_TEXT = rb"'[^']*+'|/\*.*?\*/"
_ENTITY = re.compile(rb"(?s)" + _TEXT + rb"|(#\d+)\s*=\s*((?:[^';/]++|" + _TEXT + rb"|/)*+);")
_REFERENCES = re.compile(rb"(?s)" + _TEXT + rb"|(#\d+)")
_NUMBER = rb"\s*([-+]?\d+%s(?:[eE][-+]?\d+)?)\s*"
_NAME = rb"\s*\((?:\s*'[^']*+'|\s*\$)*+\s*,?\s*"  # in a complex entity, the name stands elsewhere
_TRIPLE = rb"(\(" + b",".join([_NUMBER % rb"\.?\d*"] * 3) + rb"\))"
_SINGLE = re.compile(rb"(?s)(?:\(.*?\b)?(CARTESIAN_POINT|DIRECTION)" + _NAME + _TRIPLE)
_LIST = re.compile(rb"COORDINATES_LIST|(?:COMPLEX_)?TRIANGULATED_\w+")
_REALS = re.compile(rb"'[^']*+'|(\(" + b",".join([_NUMBER % rb"\.\d*"] * 3) + rb"\))")
_LINK = rb"\s*,\s*(\$|#\d+)"
_AXES = re.compile(rb"AXIS(?:1_PLACEMENT|2_PLACEMENT_3D)%s(#\d+)%s(?:%s)?" % (_NAME, _LINK, _LINK))
_USER = re.compile(  # of axes
    rb"(?:(?P<places>ITEM_DEFINED_TRANSFORMATION|REPRESENTATION_MAP|MAPPED_ITEM)"
    rb"|(?P<lists>\w*SHAPE_REPRESENTATION)"
    rb"|(?P<shapes>PLANE|CIRCLE|ELLIPSE|\w+BOLA|\w+AL_SURFACE))\s*\("
)
# These hold coordinates that are relative to some other axes, or directions that go unsaid.
_RELATIVE = re.compile(rb"TRANSFORMATION_OPERATOR_3D|REPOSITIONED_TESSELLATED|CAMERA_MODEL_D3")


def patched(data: bytes, matrix: np.ndarray) -> bytes | None:
    """Under a rigid matrix in the file's unit. None if it holds what cannot be moved this way."""
    if _RELATIVE.search(data):
        return None
    text, inverse = _Text(data), np.linalg.inv(matrix)
    for is_point, triples in text.triples.items():
        values = np.array([_values(each) for each in triples]).reshape(-1, 3)
        moved = transform(values, matrix) if is_point else values @ matrix[:3, :3].T
        text.numbers.update(zip(map(_span, triples), map(_printed, moved.tolist()), strict=True))
    for name, axes in text.axes.items():
        unsaid = [group for group in (2, 3) if axes[group] == b"$"]
        if not (unsaid or name in text.used["places"] or name in text.used["lists"]):
            continue
        frame = text.frame(axes)
        is_origin = np.array_equal(frame, np.eye(4))
        if name in text.used["places"] or (is_origin and name in text.used["lists"]):
            if name in text.used["shapes"]:
                return None
            placed = frame if is_origin else matrix @ frame @ inverse
            text.set_axes(axes, (1, 2, 3), placed)
        else:
            text.set_axes(axes, tuple(unsaid), matrix @ frame)
    edits = [(*span, new) for span, new in text.numbers.items()]
    return b"".join(edited(data, edits + text.additions))


class _Text:
    """Where the points, directions and axes stand, and what is to take their place."""

    def __init__(self, data: bytes) -> None:
        self.triples: dict[bool, list[re.Match[bytes]]] = {True: [], False: []}  # True: points
        self.axes: dict[bytes, re.Match[bytes]] = {}
        self.used: dict[str | None, set[bytes]] = {role: set() for role in _USER.groupindex}
        self.numbers: dict[tuple[int, int], bytes] = {}
        self.additions: list[Edit] = []
        self._mentions = Counter(re.findall(rb"#\d+", data))
        self._named: dict[bytes, re.Match[bytes]] = {}
        self._highest = self._end = 0
        for entity in _ENTITY.finditer(data):
            if not (name := entity[1]):
                continue
            self._highest, self._end = max(self._highest, int(name[1:])), entity.end()
            body = entity.span(2)
            if found := _SINGLE.match(data, *body):
                self.triples[found[1] != b"DIRECTION"].append(found)
                self._named[name] = found
            elif found := _AXES.match(data, *body):
                self.axes[name] = found
            elif found := _USER.match(data, *body):
                self.used[found.lastgroup].update(_REFERENCES.findall(data, *body))
            elif found := _LIST.match(data, *body):
                listed = (each for each in _REALS.finditer(data, *body) if each[1])
                self.triples[found[0] == b"COORDINATES_LIST"] += listed

    def frame(self, axes: re.Match[bytes]) -> np.ndarray:
        """Its 4×4 matrix, with the standard's defaults for what goes unsaid."""

        def vector(group: int, default: list[float]) -> np.ndarray:
            said = self._named.get(axes[group])
            return np.array(_values(said) if said else default, float)

        z = vector(2, [0, 0, 1])
        z /= np.linalg.norm(z)
        y = np.cross(z, vector(3, [1, 0, 0] if z[1:].any() else [0, 1, 0]))
        y /= np.linalg.norm(y)
        columns = np.column_stack([np.cross(y, z), y, z, vector(1, [0, 0, 0])])
        return np.vstack([columns, [0, 0, 0, 1]])

    def set_axes(self, axes: re.Match[bytes], groups: tuple[int, ...], frame: np.ndarray) -> None:
        """These of its origin, axis and x. One that is shared or unsaid becomes a new entity."""
        for group in groups:
            numbers = _printed(frame[:3, {1: 3, 2: 2, 3: 0}[group]].tolist())
            if self._mentions[axes[group]] == 2 and axes[group] in self._named:
                self.numbers[_span(self._named[axes[group]])] = numbers
                continue
            self._highest += 1
            kind = b"CARTESIAN_POINT" if group == 1 else b"DIRECTION"
            entity = b"\n#%d=%s('',%s);" % (self._highest, kind, numbers)
            self.additions.append((*axes.span(group), b"#%d" % self._highest))
            self.additions.append((self._end, self._end, entity))


def _span(triple: re.Match[bytes]) -> tuple[int, int]:
    return triple.span(triple.re.groups - 3)


def _values(triple: re.Match[bytes]) -> list[float]:
    return [float(each) for each in triple.groups()[-3:]]


def _printed(row: list[float]) -> bytes:
    """A real number has a point, and a capital E."""
    texts = (repr(value + 0.0).upper() for value in row)
    return b"(%s)" % ",".join(t if "." in t else t.replace("E", ".E") for t in texts).encode()
