"""The looks of a COLLADA document's materials."""

from collections.abc import Callable
from pathlib import Path

from qae_studio.files.meshes import looks
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.references import Textures, is_drawable, referenced_name

_SHADING = ("profile_COMMON", "technique", "*")


def _image_reference(image: Element) -> Element | None:
    """The element that names an image's file, in version 1.5 or 1.4."""
    named = image.first("init_from", "ref") or image.first("init_from")
    return named if named and not named.children and named.text else None


def _opacity(effect: Element) -> float:
    transparent = effect.first(*_SHADING, "transparent")
    colour = transparent and transparent.first("color")
    if not (transparent and colour and len(values := colour.numbers()) == 4):
        return 1.0
    amount = effect.first(*_SHADING, "transparency", "float")
    mode = transparent.get("opaque", "A_ONE")
    share = values[:3].mean() if mode.startswith("RGB") else values[3]
    share *= amount.numbers().prod() if amount else 1
    return float(1 - share if mode.endswith("ZERO") else share)


class Materials:
    def __init__(self, find: Callable[..., Element | None], folder: Path) -> None:
        self.find, self.folder = find, folder
        self._textures = Textures()

    def look(self, url: str) -> looks.Look:
        material = self.find(url, "material")
        instance = material and material.first("instance_effect")
        effect = instance and self.find(instance.get("url"), "effect")
        if not (material and effect):
            return looks.Look()
        name, opacity = material.get("name") or material.get("id"), _opacity(effect)
        mask = effect.first(*_SHADING, "transparent", "texture")
        for value in effect.all(*_SHADING, "diffuse", "*") or effect.all(
            *_SHADING, "emission", "*"
        ):
            if value.tag == "color":
                return looks.Look(
                    looks.as_colour(value.numbers()), None, looks.finish(name, opacity)
                )
            if value.tag == "texture":
                sampler = value.get("texture")
                finish = looks.finish(name, opacity, bool(mask and mask.get("texture") == sampler))
                return looks.Look(None, self._texture(effect, sampler), finish)
        return looks.Look(finish=looks.finish(name, opacity))

    def _texture(self, effect: Element, name: str) -> bytes | None:
        """A sampler leads to a surface and that to an image, though exporters skip steps."""
        params = {each.get("sid"): each for each in effect.walk() if each.tag == "newparam"}
        for step in (("sampler2D", "source"), ("surface", "init_from")):
            if name in params and (link := params[name].first(*step)):
                name = link.text
        if name in params and (link := params[name].first("sampler2D", "instance_image")):
            name = link.get("url")
        image = self.find(name, "image")
        if image and (named := _image_reference(image)):
            return self._textures.load(referenced_name(named.text, self.folder), self.folder)
        embedded = image and (image.first("init_from", "hex") or image.first("data"))
        data = bytes.fromhex(embedded.text) if embedded else b""
        return data if is_drawable(data) else None
