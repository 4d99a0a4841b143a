"""A Shape as a new GLB, written by trimesh.

Materials, images and vertex colours are put in through its hooks: it would pack JPEGs again, and
round linear colours to eight bits, which ruins the dark ones.
"""

import io
from collections import defaultdict
from typing import Any

import numpy as np

from qae_studio.files.meshes import detail, looks
from qae_studio.files.meshes.gltf_data import Json
from qae_studio.files.meshes.gltf_packing import media_type
from qae_studio.geometry.shape import Part, Shape

_FAR = 100  # sizes of the shape, from the origin; single precision would then blur its details
_VERTICES, _INDICES = 34962, 34963


def encode(shape: Shape, name: str = "") -> bytes:
    """One object for each name among its parts. `name` is for the parts that have none."""
    import trimesh  # slow to import

    parts = [
        part for part in shape.parts or [Part(shape.vertices, shape.faces)] if len(part.vertices)
    ]
    origin = _origin(shape) if parts else np.zeros(3)
    scene = trimesh.Scene()
    for number, part in enumerate(parts):
        geometry: Any = trimesh.PointCloud(part.vertices - origin)
        if len(part.faces):
            more: Json = {"vertex_normals": _unit_normals(part), "process": False}
            if part.uv is not None:
                material = trimesh.visual.material.PBRMaterial()
                more["visual"] = trimesh.visual.TextureVisuals(uv=part.uv, material=material)
            geometry = trimesh.Trimesh(part.vertices - origin, part.faces, **more)
        scene.add_geometry(geometry, geom_name=str(number))
    hooks = _Hooks(parts, name, origin)
    return trimesh.exchange.gltf.export_glb(
        scene, buffer_postprocessor=hooks.add_data, tree_postprocessor=hooks.describe
    )


def _origin(shape: Shape) -> np.ndarray:
    centre = shape.bounds().mean(axis=0)
    return centre if np.abs(centre).max() > _FAR * shape.extents().max() else np.zeros(3)


def _unit_normals(part: Part) -> np.ndarray | None:
    """glTF allows no other. One of no length takes that of a face beside it."""
    if part.normals is None:
        return None
    normals = np.nan_to_num(part.normals.astype(float), posinf=0, neginf=0)
    if (lacking := ~normals.any(axis=1)).any():
        faces = part.faces[lacking[part.faces].any(axis=1)]
        a, b, c = part.vertices[faces.T]
        spare = np.zeros_like(normals)
        spare[faces] = np.cross(b - a, c - a)[:, None]
        normals[lacking] = spare[lacking]
        normals[~normals.any(axis=1)] = (0, 1, 0)
    return None if lacking.all() else normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _storable(image: bytes) -> tuple[bytes, bool] | None:
    """As PNG or JPEG, and whether it has transparency. None if it cannot be decoded."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(image)) as opened:
            has_alpha = opened.has_transparency_data
            if media_type(image) not in ("image/png", "image/jpeg"):
                opened.convert("RGBA" if has_alpha else "RGB").save(stream := io.BytesIO(), "png")
                image = stream.getvalue()
            return image, has_alpha
    except (OSError, ValueError, Image.DecompressionBombError):
        detail.leave_out(["a texture that could not be decoded"])
        return None


class _Hooks:
    def __init__(self, parts: list[Part], name: str, origin: np.ndarray) -> None:
        self.parts, self.name, self.origin = parts, name, origin
        textures = dict.fromkeys(part.texture for part in parts if part.texture)
        self.images = {each: stored for each in textures if (stored := _storable(each))}
        self.views: dict[Any, tuple[int, int]] = {}  # the index and the length of each
        self.attributes: dict[tuple[int, str], np.ndarray] = {}
        for number, part in enumerate(parts):
            if part.vertex_colours is not None:
                self.attributes[number, "COLOR_0"] = looks.to_linear(part.vertex_colours / 255)
            if not len(part.faces) and (normals := _unit_normals(part)) is not None:
                self.attributes[number, "NORMAL"] = normals

    def add_data(self, items: dict, tree: Json) -> None:
        arrays = {key: values.astype("<f4").tobytes() for key, values in self.attributes.items()}
        for key, data in (arrays | {k: image for k, (image, _) in self.images.items()}).items():
            self.views[key] = len(items), len(data)
            items[f"added {len(items)}"] = data + bytes(-len(data) % 4)

    def describe(self, tree: Json) -> None:
        tree["asset"]["generator"] = "QAE Studio"
        for index, length in self.views.values():
            tree["bufferViews"][index]["byteLength"] = length
        primitives = [mesh["primitives"][0] for mesh in tree.get("meshes", [])]
        for (number, name), values in self.attributes.items():
            accessor = {"componentType": 5126, "count": len(values), "type": "VEC3"}
            primitives[number]["attributes"][name] = len(tree["accessors"])
            tree["accessors"].append(accessor | {"bufferView": self.views[number, name][0]})
        objects = defaultdict(list)
        materials: dict[tuple, tuple[int, Part]] = {}
        for part, primitive in zip(self.parts, primitives, strict=True):
            look = (part.colour, part.texture, part.finish)
            primitive["material"] = materials.setdefault(look, (len(materials), part))[0]
            objects[part.name or self.name].append(primitive)
            uses = dict.fromkeys(primitive["attributes"].values(), _VERTICES)
            uses |= {primitive["indices"]: _INDICES} if "indices" in primitive else {}
            for accessor_index, target in uses.items():
                tree["bufferViews"][tree["accessors"][accessor_index]["bufferView"]]["target"] = (
                    target
                )
        place = {"translation": self.origin.tolist()} if self.origin.any() else {}
        lists = {
            "materials": [self._material(part) for _, part in materials.values()],
            "images": [
                {"bufferView": self.views[key][0], "mimeType": media_type(image)}
                for key, (image, _) in self.images.items()
            ],
            "textures": [{"source": index} for index in range(len(self.images))],
            "meshes": [_named(name) | {"primitives": some} for name, some in objects.items()],
            "nodes": [_named(name) | {"mesh": i} | place for i, name in enumerate(objects)],
        }
        for key, items in lists.items():
            tree.pop(key, None)
            tree.update({key: items} if items else {})
        tree["scenes"] = [{"nodes": list(range(len(objects)))} if objects else {}]

    def _material(self, part: Part) -> Json:
        surface: Json = {"metallicFactor": 0, "roughnessFactor": 0.7}
        finish, is_blended = part.finish, part.finish.opacity < 1
        if part.colour is not None or is_blended:
            colour = looks.to_linear(np.array(part.colour or (1, 1, 1), float))
            surface["baseColorFactor"] = [*colour.tolist(), finish.opacity]
        if part.texture in self.images:
            surface["baseColorTexture"] = {"index": list(self.images).index(part.texture)}
            is_blended |= finish.uses_alpha and self.images[part.texture][1]
        # Other formats hide no back faces, and many of their models rely on that.
        material = _named(finish.name) | {"pbrMetallicRoughness": surface, "doubleSided": True}
        return material | ({"alphaMode": "BLEND"} if is_blended else {})


def _named(name: str) -> Json:
    return {"name": name} if name else {}
