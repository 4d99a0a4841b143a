"""The text form of FBX, read and patched in place."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from qae_studio.files.meshes.decimals import parse_numbers, print_rows
from qae_studio.files.meshes.fbx_records import MAX_NESTING, Name, New, Record
from qae_studio.files.meshes.limits import CutShort, Refusal, check_limit
from qae_studio.files.meshes.patching import Edit, edited

_TOKEN = re.compile(
    rb"""[\s,]*+(?:
        ;[^\r\n]*+
      | (?P<key>[A-Za-z_][\w|-]*+)[ \t]*+:
      | (?P<string>"[^"]*+"?)
      | (?P<open>\{) | (?P<close>\})
      | (?P<numbers>[-+.\d](?:[-+.\d,\s]++|(?<=[\d.])[eE]|\#\w+)*+)
      | (?P<word>[^\s,{}";]++)
      | \Z
    )""",
    re.VERBOSE,
)
_PER_LINE = 48
_NUMBER = re.compile(rb"[^\s,]+")


class _TextRecord(Record):
    def __init__(self, name: bytes, data: bytes, start: int) -> None:
        super().__init__(name, data)
        self.tokens: list[tuple[str, int, int]] = []
        self.start = start
        self.closing = start  # where its closing brace is
        self._new_array: np.ndarray | None = None

    def spans(self) -> Iterator[tuple[int, int]]:
        for kind, start, end in self.tokens:
            if kind == "numbers":
                yield from (each.span() for each in _NUMBER.finditer(self.data, start, end))
            else:
                yield start, end

    def _values(self) -> list[Any]:
        return [_text_value(self.data[start:end]) for start, end in self.spans()]

    def array(self) -> np.ndarray:
        if inner := self.first(b"a"):
            return inner.array()
        if not self.tokens or self.has_body:
            return np.empty(0)
        text = self.data[self.tokens[0][1] : self.tokens[-1][2]]
        return parse_numbers(text.replace(b",", b" "))

    def set_array(self, values: np.ndarray) -> None:
        if inner := self.first(b"a"):
            inner.set_array(values)
        else:
            self._new_array = values

    def _numbers_span(self) -> tuple[int, int]:
        start, end = self.tokens[0][1], self.tokens[-1][2]
        return start, start + len(self.data[start:end].rstrip())

    def edits(self, depth: int, newline: bytes) -> Iterator[Edit]:
        if self.is_removed:
            before = self.data[max(self.start - 256, 0) : self.start]
            start = self.start - len(before) + len(before.rstrip(b" \t").removesuffix(newline))
            yield start, self.closing + 1 if self.has_body else self._numbers_span()[1], b""
            return
        if self._new_array is not None:
            yield *self._numbers_span(), _listed(self._new_array, newline)
        if self.changed:
            spans = list(self.spans())
            yield from ((*spans[index], _spelled(new)) for index, new in self.changed.items())
        for child in self.children:
            assert isinstance(child, _TextRecord)
            yield from child.edits(depth + 1, newline)
        if self.added:
            lines = [b"\t" * depth + line for new in self.added for line in _lines(new)]
            start = self.closing
            while self.data[start - 1 : start].isspace():
                start -= 1
            yield start, start, b"".join(newline + line for line in lines)


def _text_value(word: bytes) -> Any:
    if word.startswith(b'"'):
        return word[1:-1]
    for kind in (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return word


def _spelled(value: Any) -> bytes:
    if isinstance(value, Name):
        value = value.kind + b"::" + value.name
    return b'"%s"' % value if isinstance(value, bytes) else repr(value + 0).encode()


def _listed(values: np.ndarray, newline: bytes) -> bytes:
    """In lines that are short enough for any importer."""
    whole = len(values) // _PER_LINE * _PER_LINE
    lines = print_rows(b"%.15g," * _PER_LINE + newline, values[:whole].reshape(-1, _PER_LINE))
    return (lines + print_rows(b"%.15g,", values[whole:])).rstrip(b",\r\n")


def _lines(new: New) -> Iterator[bytes]:
    if new.values and isinstance(array := new.values[0], np.ndarray):
        yield b"%s: *%d {" % (new.name, array.size)
        yield b"\ta: " + b",".join(map(_spelled, array.tolist()))
        yield b"}"
        return
    head = new.name + b": " + b", ".join(map(_spelled, new.values))
    yield head + b" {" if new.children else head
    if new.children:
        yield from (b"\t" + line for child in new.children for line in _lines(child))
        yield b"}"


class TextFile:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.root = record = _TextRecord(b"", data, len(data))
        stack = [record]
        for token in _TOKEN.finditer(data):
            kind = token.lastgroup
            if kind == "key":
                record = _TextRecord(token[kind], data, token.start(kind))
                stack[-1].children.append(record)
            elif kind == "open":
                record.has_body = True
                stack.append(record)
                check_limit(len(stack), MAX_NESTING, "levels of records")
            elif kind == "close":
                if len(stack) == 1:
                    raise Refusal("it closes a brace that was never opened")
                stack.pop().closing = token.start(kind)
            elif kind:
                record.tokens.append((kind, *token.span(kind)))
        if len(stack) > 1:
            raise CutShort

    def pieces(self) -> list[bytes | memoryview]:
        newline = b"\r\n" if b"\r\n" in self.data[:4096] else b"\n"
        return edited(self.data, self.root.edits(0, newline))
