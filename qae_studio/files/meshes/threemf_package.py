"""The zip archive that holds a 3MF file's parts."""

import io
import shutil
import zipfile
from pathlib import Path
from urllib.parse import unquote

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.limits import Allowance, CutShort, Refusal, check_limit
from qae_studio.files.meshes.patching import BLOCK

_MAX_MEMBERS = 100_000
_LARGE_MEMBER, _MAX_RATIO = 100 << 20, 200


class Package:
    def __init__(self, path: Path) -> None:
        try:
            self.archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            with path.open("rb") as stream:
                if stream.read(2) == b"PK":
                    raise CutShort from None
            raise Refusal("not a 3MF file: it is not a zip archive") from None
        members = self.archive.infolist()
        self._members = {part_key(member.filename): member for member in members}
        try:
            check_limit(len(members), _MAX_MEMBERS, "parts in one package")
            # zipfile stops at a member's declared size, so the declarations can be trusted.
            Allowance().spend(sum(member.file_size for member in members))
            for member in (each for each in members if each.file_size > _LARGE_MEMBER):
                ratio = member.file_size // max(member.compress_size, 1)
                check_limit(ratio, _MAX_RATIO, "times its packed size when unpacked")
        except Refusal:
            self.archive.close()
            raise

    def has(self, name: str) -> bool:
        return part_key(name) in self._members

    def member(self, name: str) -> zipfile.ZipInfo:
        if not self.has(name):
            raise Refusal(f"its part {name} is missing")
        return self._members[part_key(name)]

    def read(self, name: str) -> bytes:
        content = io.BytesIO()
        with self.archive.open(self.member(name)) as stream:
            shutil.copyfileobj(stream, content, BLOCK)  # one large read would not stop there
        return content.getvalue()

    def main_part(self) -> str:
        relationships = markup.parse(markup.as_utf8(self.read("_rels/.rels"))[0])
        for each in relationships.all("Relationship"):
            if each.get("Type").lower().endswith("/3dmodel"):
                return each.get("Target")
        raise Refusal("not a 3MF file: its package names no 3D model")


def part_key(name: str) -> str:
    return unquote(name).replace("\\", "/").removeprefix("./").lstrip("/").casefold()
