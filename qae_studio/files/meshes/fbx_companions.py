"""The files that an FBX names: textures, films, sounds, point caches and shaders."""

from collections.abc import Callable
from functools import partial

from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.fbx_document import FbxFile, file_names, property_records
from qae_studio.files.meshes.fbx_records import Record
from qae_studio.files.meshes.file_sets import cache_files, numbered_files
from qae_studio.files.meshes.references import file_name, locate, name_bytes
from qae_studio.files.meshes.side_files import is_cache_description

# By kind of object, the properties that name one file: the relative one first.
_PROPERTIES: dict[bytes, list[tuple[bytes, ...]]] = {
    b"Cache": [(b"CacheFileName", b"CacheAbsoluteFileName")],
    b"BindingTable": [
        (b"DescRelativeURL", b"DescAbsoluteURL"),
        (b"CodeRelativeURL", b"CodeAbsoluteURL"),
    ],
    b"NodeAttribute": [(b"FileName",)],  # the picture that a light projects
}

_Place = tuple[Record, int]  # one of a record's values


def bring_companions(document: FbxFile, companions: Companions) -> bool:
    """Returns whether a reference had to change."""
    objects = document.objects_record
    media = [record for kind in (b"Texture", b"Video", b"Audio") for record in objects.all(kind)]
    embedded = {
        each.values[0]
        for record in media
        if (content := record.first(b"Content")) and any(content.values)
        for each in file_names(record)
    }
    sequences = {
        each.values[0]
        for record in media
        if document.properties(record).integer(b"ImageSequence")
        for each in file_names(record)
    }
    changed = False
    for record in media:
        names = {each.values[0] for each in file_names(record)}
        if names.isdisjoint(embedded):
            bring: Callable[[str], str] = companions.bring_side_file
            if record.name != b"Audio":
                bring = partial(companions.bring_image, is_sequence=bool(names & sequences))
            changed |= _follow([(each, 0) for each in file_names(record)], bring, companions)
    for kind, groups in _PROPERTIES.items():
        for record in objects.all(kind):
            present, skip = property_records(record), document.properties(record).skip
            for group in groups:
                places = [(present[name], skip) for name in group if name in present]
                changed |= _follow(places, partial(_bring_other, companions), companions)
    return changed


def _follow(places: list[_Place], bring: Callable[[str], str], companions: Companions) -> bool:
    """The places are spellings of one reference. Returns whether they had to change."""
    values = {(record, at): record.values[at : at + 1] for record, at in places}
    named = {
        place: file_name(value[0])
        for place, value in values.items()
        if value and isinstance(value[0], bytes) and value[0]
    }
    if not named:
        return False
    first, folder = next(iter(named.values())), companions.folder
    found = (
        name for name in named.values() if locate(name, folder) or numbered_files(name, folder)
    )
    new = bring(next(found, first))
    if new != first:
        for record, at in named:
            record.changed[at] = name_bytes(new)
    return new != first


def _bring_other(companions: Companions, name: str) -> str:
    if not name.lower().endswith(".xml"):
        return companions.bring_side_file(name)
    path = companions.find(name, is_cache_description, "a point cache")
    return name if path is None else companions.add_set(name, cache_files(name, path))
