"""The files that a COLLADA document names: images, shaders, and libraries in other documents."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import Edit, edited
from qae_studio.files.meshes.references import referenced_name, uri_of_path

_SHADER_TAGS = ("include", "import", "profile_BRIDGE")
_MOST_NESTED = 8


def bring_companions(root: Element, path: Path, companions: Companions) -> list[Edit]:
    """The edits that the references need."""
    return list(_Bringer(companions).edits(root, (path,), companions.output_folder))


class _Bringer:
    def __init__(self, companions: Companions) -> None:
        self.companions = companions
        self._documents: dict[tuple[str, Path, PurePosixPath], str] = {}

    def edits(self, root: Element, chain: tuple[Path, ...], base: PurePosixPath) -> Iterator[Edit]:
        """`chain` leads from the model to this document, whose copy goes into `base`."""
        folder = chain[-1].parent
        for element in root.walk():
            for named in _image_names(element):
                name = referenced_name(named.text, folder)
                if (new := self.companions.bring_image(name, folder, base)) != name:
                    yield named.with_content(uri_of_path(new))
            key = "target" if element.tag == "instance_material" else "url"
            uri, mark, fragment = element.get(key).partition("#")
            is_instance = element.tag.startswith("instance_")
            if not uri or not (element.tag in _SHADER_TAGS or (is_instance and mark)):
                continue
            name = referenced_name(uri, folder)
            if not is_instance:
                new = self.companions.bring_side_file(name, folder, base)
            else:
                if (use := (name, chain[-1], base)) not in self._documents:
                    self._documents[use] = self._document(name, chain, base)
                new = self._documents[use]
            if new != name:
                url = uri_of_path(new) + mark + fragment
                yield markup.with_attribute(element.data, element.start, key, url)

    def _document(self, name: str, chain: tuple[Path, ...], base: PurePosixPath) -> str:
        companions = self.companions
        path = companions.find(name, _is_document, "a COLLADA document", chain[-1].parent)
        if path is None:
            return name
        if path.samefile(chain[-1]):
            return ""  # its own copy, whatever that is called
        data, codec = markup.as_utf8(path.read_bytes())
        root = markup.parse(data)
        is_loop = len(chain) > _MOST_NESTED or any(map(path.samefile, chain))
        if is_loop or root.first("library_geometries", "geometry"):
            # Copied as it is, it would lie unturned among the copies, and take the name of its own.
            companions.note(f"{name} is a model of its own; the copy points at it where it is")
            return companions.point_at(name, path, base)

        def rewrite(folder: PurePosixPath) -> bytes:
            pieces = edited(data, self.edits(root, (*chain, path), folder))
            return b"".join(markup.stored_as(codec, pieces))

        return companions.bring_library(name, path, rewrite, base)


def _image_names(element: Element) -> Iterator[Element]:
    """Version 1.5 names a file for each face, slice and level of an image."""
    if element.tag == "image":
        for source in (each for each in element.walk() if each.tag == "init_from"):
            named = source.first("ref") or source
            if not named.children and named.text and not named.text.startswith("data:"):
                yield named


def _is_document(path: Path) -> bool:
    try:
        return markup.parse(markup.as_utf8(path.read_bytes())[0]).tag == "COLLADA"
    except (Refusal, ValueError, LookupError):
        return False
