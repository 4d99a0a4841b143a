"""The files that an OBJ names."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from qae_studio.files.meshes import mtl
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.patching import edited
from qae_studio.files.meshes.references import file_name, locate, name_bytes

# Each starts with plain text, which is searched for far faster than a choice of words is.
_STATEMENTS = {
    keyword: re.compile(keyword + rb"[ \t]+([^\r\n]*[^\s])")
    for keyword in (b"mtllib", b"maplib", b"shadow_obj", b"trace_obj", b"call")
}
_LIBRARY_NAME = re.compile(rb'(?i)"([^"]+)"|(\S.*?\.m[tp]l)(?=\s|$)|(\S+)')

Renamed = dict[tuple[bytes, str], bytes]  # new names, by statement and old name


def named(text: bytes, folder: Path, *keywords: bytes) -> Iterator[tuple[bytes, int, int, str]]:
    """Each statement, where it names a file, and the name: several, or one with spaces."""
    lowered = text.lower()
    for keyword in keywords or _STATEMENTS:
        for line in _STATEMENTS[keyword].finditer(lowered):
            before = text[max(line.start() - 256, 0) : line.start()].rstrip(b" \t")
            if before and not before.endswith((b"\n", b"\r", b"\xef\xbb\xbf")):
                continue
            start, end = line.span(1)
            if locate(file_name(text[start:end]), folder):
                yield keyword, start, end, file_name(text[start:end])
                continue
            for name in _LIBRARY_NAME.finditer(text[start:end].split(b" #")[0]):
                first, last = name.span(name.lastindex or 0)
                yield keyword, start + first, start + last, file_name(name[name.lastindex or 0])
                if keyword == b"call":
                    break  # the rest are its arguments


def bring(blocks: Iterable[bytes], companions: Companions) -> Renamed:
    found = ((each[0], each[3]) for text in blocks for each in named(text, companions.folder))
    brought = {each: _bring(*each, companions) for each in dict.fromkeys(found)}
    return {each: name_bytes(new) for each, new in brought.items() if new != each[1]}


def with_names(text: bytes, folder: Path, renamed: Renamed) -> bytes:
    edits = [
        (start, end, renamed[keyword, name])
        for keyword, start, end, name in named(text, folder)
        if (keyword, name) in renamed
    ]
    return b"".join(edited(text, edits))


def _bring(keyword: bytes, name: str, companions: Companions) -> str:
    if keyword == b"mtllib":
        return mtl.bring(name, companions)
    if keyword == b"maplib":
        return companions.bring_side_file(name)
    companions.note(f"{name} is a model of its own, and was not turned or copied with this one")
    return name
