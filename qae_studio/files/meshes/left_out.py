"""What a file of each format has that a Shape does not hold, for the notes of a conversion."""

import re
from collections.abc import Iterator

import numpy as np

from qae_studio.files.meshes.decimals import parse_numbers
from qae_studio.files.meshes.fbx_document import FbxFile, Key, file_names
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.ply_layout import PlyFile

NORMAL_MAPS, OTHER_MAPS = "normal or bump maps", "texture maps other than the colour's"
MAP_PLACEMENT, HIERARCHY = "the scaling or shifting of textures", "the nesting of its objects"
GLOSS, GLOW, MORE_UVS = "gloss", "emitted light", "further sets of texture coordinates"
VERTEX_ALPHA = "the transparency of its vertex colours"
ANIMATION, SKINS, MORPHS = "animation", "skins and bones", "morph targets"

_COLLADA = {
    "channel": ANIMATION,
    "skin": SKINS,
    "morph": MORPHS,
    "instance_camera": "cameras",
    "instance_light": "lights",
    "rigid_body": "physics",
    "kinematics_model": "kinematics",
    "copyright": "its copyright notice",
    **dict.fromkeys(("spline", "brep"), "free-form geometry"),
    **dict.fromkeys(("profile_GLSL", "profile_CG"), "shaders"),
}
_COLLADA_SLOTS = {"bump": NORMAL_MAPS, "displacement": NORMAL_MAPS}
_COLLADA_PLACEMENT = {"repeatU": 1, "repeatV": 1, "offsetU": 0, "offsetV": 0, "rotateUV": 0}
_FBX = {
    b"Skin": SKINS,
    b"LimbNode": SKINS,
    b"BlendShape": MORPHS,
    b"Camera": "cameras",
    b"Light": "lights",
    b"VertexCacheDeformer": ANIMATION,
    **dict.fromkeys(
        (b"Nurb", b"NurbsSurface", b"NurbsCurve", b"Patch", b"Line"), "curves or free-form surfaces"
    ),
}
FBX_COLOUR_SLOTS = (b"diffusecolor", b"basecolor", b"base_color_map", b"color_map")
FBX_OPACITY_SLOTS = (b"transparentcolor", b"transparencyfactor")
_MTL_PLACEMENT = re.compile(rb"-([so])((?:[ \t]+[-+]?[\d.]+(?=\s)){1,3})")
_PLY_HELD = re.compile(
    r"[xyz]|n[xyz]|normal_[xyz]|(diffuse_)?(red|green|blue|alpha)|[rgbstuv]|texture_[stuv]"
    r"|vertex_ind\w*|texcoord|texnumber"
)
_THREEMF = {
    "beamlattice": "beam lattices",
    "slicestack": "slices",
    "booleanshape": "boolean operations",
    "displacementmesh": "displacement",
    **dict.fromkeys(("multiproperties", "compositematerials"), "layered or mixed materials"),
}


def of_collada(root: Element) -> Iterator[str]:
    for element in root.walk():
        tag = element.tag
        if tag in _COLLADA and (tag != "copyright" or element.text):
            yield _COLLADA[tag]
        elif tag == "node" and element.first("node"):
            yield HIERARCHY
        elif tag in _COLLADA_PLACEMENT and (element.numbers() != _COLLADA_PLACEMENT[tag]).any():
            yield MAP_PLACEMENT
        elif sum(each.get("semantic") == "TEXCOORD" for each in element.all("input")) > 1:
            yield MORE_UVS
        elif tag in ("specular", "emission") and any(
            c.numbers()[:3].any() for c in element.all("color")
        ):
            yield GLOSS if tag == "specular" else GLOW
        if element.tag == "effect":
            slots = [(each.tag, each.first("texture")) for each in element.walk()]
            used = {slot: texture.get("texture") for slot, texture in slots if texture}
            shown = used.get("diffuse")
            for slot, name in used.items():
                if slot in _COLLADA_SLOTS or (name != shown and (shown or slot != "emission")):
                    yield _COLLADA_SLOTS.get(slot, OTHER_MAPS)


def of_fbx(document: FbxFile) -> Iterator[str]:
    takes = document.root.first(b"Takes")
    if takes and any(take.first(b"Model") for take in takes.all(b"Take")):
        yield ANIMATION
    for key, record in document.objects.items():
        properties = document.properties(record, inherit=False)
        if record.name in (b"Model", b"Deformer", b"Geometry") and record.values[-1] in _FBX:
            yield _FBX[record.values[-1]]
        if record.name == b"AnimationCurve":
            yield ANIMATION
        if record.first(b"Shape"):
            yield MORPHS
        if len(record.all(b"LayerElementUV")) > 1:
            yield MORE_UVS
        if (layer := record.first(b"LayerElementColor")) and (
            layer.array_of(b"Colors")[3::4] < 1
        ).any():
            yield VERTEX_ALPHA
        if record.name == b"Model" and document.children(key, b"Model"):
            yield HIERARCHY
        if record.name == b"LayeredTexture" and len(document.children(key, b"Texture")) > 1:
            yield OTHER_MAPS
        if record.name == b"Texture":
            moves = (properties.vector(name).any() for name in (b"Translation", b"Rotation"))
            if any(moves) or (properties.vector(b"Scaling", (1, 1, 1))[:2] != 1).any():
                yield MAP_PLACEMENT
        if record.name == b"Material":
            yield from _of_fbx_material(document, key)


def fbx_textures(document: FbxFile, material: Key) -> Iterator[tuple[bytes, Key]]:
    """Each slot, in lower case, and its texture."""
    for texture, link in document.links_to(material, b"Texture", b"LayeredTexture"):
        slot = link.values[-1].lower() if link.values[0] == b"OP" else b""
        yield slot, (document.children(texture, b"Texture") or [texture])[0]


def fbx_image_name(document: FbxFile, texture: Key) -> bytes:
    return next((each.values[0] for each in file_names(document.objects[texture])), b"")


def _of_fbx_material(document: FbxFile, material: Key) -> Iterator[str]:
    properties = document.properties(document.objects[material], inherit=False)
    for name, lost in ((b"Specular", GLOSS), (b"Emissive", GLOW)):
        if properties.vector(name + b"Color").any() and properties.values(name + b"Factor") != [0]:
            yield lost
    used = {slot: fbx_image_name(document, each) for slot, each in fbx_textures(document, material)}
    shown = [name for slot, name in used.items() if slot.endswith(FBX_COLOUR_SLOTS)][:1]
    for slot, name in used.items():
        if b"norm" in slot or b"bump" in slot:
            yield NORMAL_MAPS
        elif name not in shown or not slot.endswith(FBX_COLOUR_SLOTS + FBX_OPACITY_SLOTS):
            yield OTHER_MAPS


def of_mtl_statement(keyword: bytes, rest: bytes) -> Iterator[str]:
    """Other than the map of opacity, which may be the colour's own."""
    if keyword in (b"ks", b"ke", b"pm") and np.nan_to_num(parse_numbers(rest)).any():
        yield GLOW if keyword == b"ke" else GLOSS
    elif keyword in (b"bump", b"map_bump", b"norm", b"map_kn"):
        yield NORMAL_MAPS
    elif keyword == b"map_kd":
        for option, numbers in _MTL_PLACEMENT.findall(rest):
            if (parse_numbers(numbers)[:2] != (option == b"s")).any():
                yield MAP_PLACEMENT
    elif keyword not in (b"map_d", b"map_aat") and keyword.startswith(
        (b"map_", b"disp", b"decal", b"refl")
    ):
        yield OTHER_MAPS


def of_ply(ply: PlyFile) -> Iterator[str]:
    names = [
        name
        for each in ply.elements
        if each.count and each.name != "edge"
        for name in each.properties
    ]
    if "rot_0" in names or "packed_position" in names:
        yield "the sizes, opacities and view-dependent colours of its splats, which become points"
    elif others := [name for name in dict.fromkeys(names) if not _PLY_HELD.fullmatch(name)]:
        yield f"the properties {' '.join(others[:8])}{' and more' * (len(others) > 8)}"


def of_threemf(root: Element) -> Iterator[str]:
    for element in root.walk():
        if element.tag in _THREEMF:
            yield _THREEMF[element.tag]
        elif element.tag == "components":
            yield HIERARCHY
        elif element.tag == "color" and element.get("color").strip()[7:].lower() not in ("", "ff"):
            yield VERTEX_ALPHA
        elif element.get("name") in ("Copyright", "LicenseTerms") and element.text:
            yield "its copyright notice"
