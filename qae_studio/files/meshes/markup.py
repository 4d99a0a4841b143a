"""XML as a tree that knows where each element lies, so that a copy can be patched in place."""

import codecs
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

import numpy as np

from qae_studio.files.meshes.decimals import parse_numbers
from qae_studio.files.meshes.limits import MAX_NODE_DEPTH, CutShort, Refusal, check_limit
from qae_studio.files.meshes.patching import BLOCK, Edit
from qae_studio.files.meshes.text import wide_codec

COMMENT = re.compile(rb"(?s)<!--.*?(?:-->|\Z)")
START_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(rb"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_TAG_NAME = re.compile(rb"<[^\s/>]+")
_CDATA = re.compile(rb"(?s)<!\[CDATA\[(.*?)\]\]>")
_DECLARED_CODEC = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_ENDED_EARLY = {
    expat.errors.codes[message]
    for message in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}


def as_utf8(data: bytes) -> tuple[bytes, str]:
    """The document in UTF-8, and the codec that it was stored in."""
    codec = wide_codec(data)
    if codec is None:
        declared = _DECLARED_CODEC.match(data)
        codec = codecs.lookup(declared[1].decode()).name if declared else "utf-8"
        # A declaration that could be read as single bytes is wrong to say otherwise.
        codec = "utf-8" if codec.startswith("utf") else codec
    return (data if codec == "utf-8" else data.decode(codec).encode()), codec


def stored_as(codec: str, pieces: list[bytes | memoryview]) -> list[bytes | memoryview]:
    if codec == "utf-8":
        return pieces
    return [b"".join(pieces).decode().encode(codec, "xmlcharrefreplace")]


@dataclass(eq=False, slots=True)
class Element:
    data: bytes = field(repr=False)
    prefix: str  # with its colon
    tag: str
    attributes: dict[str, str]
    start: int
    closing: int = 0  # where its end tag starts
    children: list["Element"] = field(default_factory=list, repr=False)

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    def all(self, *path: str) -> list["Element"]:
        """The elements that these tags lead down to; "*" is any."""
        found = [self]
        for tag in path:
            found = [child for each in found for child in each.children if tag in (child.tag, "*")]
        return found

    def first(self, *path: str) -> "Element | None":
        return next(iter(self.all(*path)), None)

    def walk(self) -> Iterator["Element"]:
        """Itself and everything inside it, in the document's order."""
        pending = [self]
        while pending:
            yield (element := pending.pop())
            pending += reversed(element.children)

    @property
    def opened(self) -> int:
        """Where its start tag ends."""
        tag = START_TAG.match(self.data, self.start)
        return tag.end() if tag else self.start

    @property
    def is_empty_tag(self) -> bool:
        return self.data.startswith(b"/>", self.opened - 2)

    @property
    def end(self) -> int:
        return self.opened if self.is_empty_tag else self.data.index(b">", self.closing) + 1

    @property
    def content(self) -> bytes:
        content = self.data[self.opened : self.closing]
        if b"<" in content:
            content = _CDATA.sub(rb"\1", COMMENT.sub(b"", content))
        return html.unescape(content.decode()).encode() if b"&" in content else content

    @property
    def text(self) -> str:
        return self.content.decode().strip()

    def numbers(self) -> np.ndarray:
        return parse_numbers(self.content)

    def integers(self) -> np.ndarray:
        content = self.content
        return np.fromstring(b"" if content.isspace() else content, np.int64, sep=" ")

    def with_content(self, content: str) -> Edit:
        """The edit that puts this markup in place of what the element holds."""
        if self.is_empty_tag:
            return self.opened - 2, self.opened, f">{content}</{self.prefix}{self.tag}>".encode()
        return self.opened, self.closing, content.encode()


def _refuse_entities(*_: object) -> NoReturn:
    raise Refusal("it defines XML entities, which can expand without limit")


def parse(data: bytes) -> Element:
    """The root of a UTF-8 document."""
    parser = expat.ParserCreate("utf-8")
    stack = [Element(data, "", "", {}, 0)]
    skipped = len(data[:BLOCK]) - len(data[:BLOCK].lstrip())  # XML forbids it; exporters do it

    def start(name: str, attributes: dict[str, str]) -> None:
        prefix, colon, tag = name.rpartition(":")
        element = Element(data, prefix + colon, tag, attributes, skipped + parser.CurrentByteIndex)
        stack[-1].children.append(element)
        stack.append(element)
        check_limit(len(stack) - 16, MAX_NODE_DEPTH, "levels of nodes")

    def end(name: str) -> None:
        stack.pop().closing = skipped + parser.CurrentByteIndex

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = _refuse_entities
    try:
        parser.Parse(memoryview(data)[skipped:], True)
    except expat.ExpatError as error:
        if error.code in _ENDED_EARLY:
            raise CutShort from None
        if len(stack) > 1 or not stack[0].children:  # bytes after the root do no harm
            raise Refusal(f"its XML is damaged: {error}") from None
    return stack[0].children[0]


def attributes(data: bytes, start: int) -> Iterator[re.Match[bytes]]:
    """Those of the tag that starts there: a name, then its value in the last group."""
    tag = START_TAG.match(data, start)
    return _ATTRIBUTE.finditer(data, start, tag.end() if tag else start)


def with_attribute(data: bytes, start: int, name: str, value: str) -> Edit:
    """The edit that sets it in the tag that starts there."""
    text = f'{name}="{html.escape(value)}"'.encode()
    if old := next((each for each in attributes(data, start) if each[1] == name.encode()), None):
        return *old.span(), text
    tag = _TAG_NAME.match(data, start)
    assert tag is not None
    return tag.end(), tag.end(), b" " + text


def printed(values: np.ndarray) -> str:
    return " ".join(repr(value).removesuffix(".0") for value in (values + 0.0).ravel().tolist())
