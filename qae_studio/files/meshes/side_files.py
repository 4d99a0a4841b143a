"""The kinds of file, other than images and buffers, that may go along with a model."""

from pathlib import Path

from qae_studio.files.meshes.references import is_image

_TEXTURES = ".mp4 .m4v .mov .avi .webm .mkv .mpg .mpeg .ogv .wmv .svg .ptex .sbsar"
_OTHERS = (
    ".wav .mp3 .ogg .opus .flac .m4a .aac .aif .aiff",
    ".ies .ldt .rfl .mpl",  # light profiles, spectra and map libraries
    ".glsl .vert .frag .vs .fs .fx .cg .cgfx .hlsl .sfx .ogsfx .osl .mdl .mbsdf .mtlx",
    ".pc2 .mc .mcx .abc",  # point caches
)


def is_texture(path: Path) -> bool:
    """An image, or a film or a drawing that stands for one."""
    return _suffix(path) in _TEXTURES.split() or is_image(path)


def is_side_file(path: Path) -> bool:
    """Few of these have a signature, so they go by their suffix."""
    return _suffix(path) in " ".join(_OTHERS).split() or is_texture(path)


def is_schema(path: Path) -> bool:
    """Of glTF's structural metadata."""
    return _suffix(path) == ".json" and any(
        key in path.read_bytes() for key in (b'"classes"', b'"enums"')
    )


def is_cache_description(path: Path) -> bool:
    with path.open("rb") as stream:
        return b"<Autodesk_Cache_File" in stream.read(1024)


def _suffix(path: Path) -> str:
    """Of the file itself: a link's name proves nothing."""
    return path.resolve().suffix.lower()
