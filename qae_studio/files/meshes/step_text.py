"""The text that OpenCASCADE writes: making it repeatable, and seeing what it left out."""

import hashlib
import re
from functools import cache
from itertools import count

_STRING = rb"'(?:[^']|'')*+'"
_ENTITY = re.compile(rb"(#\d+) = ((?:[^';]++|" + _STRING + rb")*+);")
_TOKEN = re.compile(_STRING + rb"|#\d+|[^'#\s]+")
_STYLES = re.compile(rb"#(\d+) =\s*MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION")
_SCHEMA = re.compile(rb"FILE_SCHEMA\s*\((?:[^';]++|" + _STRING + rb")*+;")
_OCCURRENCE = re.compile(rb"(NEXT_ASSEMBLY_USAGE_OCCURRENCE\(\s*)'\d+'")
_COUNTED = re.compile(  # where their lines break depends on how long those numbers are
    rb"(?<== )(?:NEXT_ASSEMBLY_USAGE_OCCURRENCE|PRODUCT)\((?:[^';]++|" + _STRING + rb")*+;"
)
_UNNAMED = re.compile(rb"'Open CASCADE STEP translator[\d.\s]*'")
_PRODUCT = re.compile(rb"\bPRODUCT\s*\(\s*(%s)\s*,\s*(%s)" % (_STRING, _STRING))
_KINDS = {
    "dimensions and tolerances": rb"DIMENSIONAL_(?:SIZE|LOCATION)|\w+_TOLERANCE|DATUM",
    "annotations": rb"DRAUGHTING_CALLOUT|\w*ANNOTATION_\w*OCCURRENCE",
    "saved views": rb"CAMERA_MODEL_D3\w*",
    "construction geometry": rb"CONSTRUCTIVE_GEOMETRY_REPRESENTATION",
    "approvals": rb"APPROVAL",
    "people and organisations": rb"PERSON_AND_ORGANIZATION",
    "descriptive properties": rb"DESCRIPTIVE_REPRESENTATION_ITEM",
    "attached documents": rb"DOCUMENT_FILE",
    "kinematics": rb"KINEMATIC_\w+",
    "layers": rb"PRESENTATION_LAYER_ASSIGNMENT",
    "colours": rb"STYLED_ITEM",
}


def left_out(source: bytes, copy: bytes) -> list[str]:
    """The kinds of things that the source has, and the copy has none of."""
    had, has = ({*re.findall(rb"[=()]\s*+([A-Z][A-Z\d_]*+)\s*+(?=\()", d)} for d in (source, copy))

    def holds(entities: set[bytes], pattern: bytes) -> bool:
        return any(re.fullmatch(pattern, each) for each in entities)

    lost = [kind for kind, each in _KINDS.items() if holds(had, each) and not holds(has, each)]
    is_numbered = any(number != name for number, name in _PRODUCT.findall(source))
    return [*lost, "part numbers"] if is_numbered else lost


def with_header_of(source: bytes, copy: bytes) -> bytes:
    """The source's author and date in place of OpenCASCADE's and today's."""
    old, new = _SCHEMA.search(source), _SCHEMA.search(copy)
    if not (old and new):
        return copy
    return source[source.find(b"ISO-10303-21") : old.start()] + copy[new.start() :]


def repeatable(copy: bytes) -> bytes:
    """Without the numbers that count what else this process has written."""
    numbers = count(1)
    copy = _COUNTED.sub(lambda found: b"".join(_TOKEN.findall(found[0].replace(b"\n", b""))), copy)
    copy = _OCCURRENCE.sub(lambda found: b"%s'%d'" % (found[1], next(numbers)), copy)
    return _with_styles_in_order(_UNNAMED.sub(b"''", copy))


def _with_styles_in_order(copy: bytes) -> bytes:
    """Colours come last, in the order of their parts' addresses in memory. Sorts by content."""
    if not (first := _STYLES.search(copy)):
        return copy
    end = copy.rindex(b"ENDSEC;")
    text = copy[first.start() : end].replace(b"\n", b"")
    tokens = {name: _TOKEN.findall(body) for name, body in _ENTITY.findall(text)}

    @cache
    def content(token: bytes) -> bytes:
        if token not in tokens:
            return token
        return hashlib.sha256(b" ".join(map(content, tokens[token]))).digest()

    used = {token for body in tokens.values() for token in body}
    waiting = sorted((name for name in tokens if name not in used), key=content)
    renamed: dict[bytes, bytes] = {}
    while waiting:
        if (name := waiting.pop()) in tokens and name not in renamed:
            renamed[name] = b"#%d" % (int(first[1]) + len(renamed))
            waiting += reversed(tokens[name])
    lines = (
        b"%s = %s;\n" % (new, b"".join(renamed.get(token, token) for token in tokens[name]))
        for name, new in renamed.items()
    )
    return copy[: first.start()] + b"".join(lines) + copy[end:]
