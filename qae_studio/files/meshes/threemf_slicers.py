"""What slicers keep in a 3MF as meshes, though it is not printed: cutters, modifiers, blockers."""

from collections.abc import Iterator

import numpy as np

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.threemf_package import Package, part_key

# PrusaSlicer and its forks, then Bambu Studio and its forks.
_SETTINGS = ("Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config")
_OF_PROJECTS = (".config", ".txt", ".xml", ".json", ".gcode")
_UNPRINTED = {
    *("NegativeVolume", "ParameterModifier", "SupportBlocker", "SupportEnforcer"),
    *("negative_part", "modifier_part", "support_blocker", "support_enforcer"),
}
_CURA_UNPRINTED = ("anti_overhang_mesh", "cutting_mesh", "infill_mesh", "support_mesh")


def is_project(package: Package) -> bool:
    """Whether a slicer keeps settings in it, such as plates, layer heights and support points."""
    names = map(part_key, package.archive.namelist())
    return any(name.startswith("metadata/") and name.endswith(_OF_PROJECTS) for name in names)


def _is_unprinted(volume: Element) -> bool:
    facts = {each.get("key"): each.get("value") for each in volume.all("metadata")}
    kind = volume.get("subtype") or facts.get("volume_type") or facts.get("part_type")
    return kind in _UNPRINTED if kind else facts.get("modifier") == "1"


def is_cura_helper(element: Element) -> bool:
    """Cura marks a whole object."""
    return any(
        each.get("name").rpartition(":")[2] in _CURA_UNPRINTED and each.text.lower() == "true"
        for each in element.all("metadatagroup", "metadata")
    )


class Volumes:
    """The volumes into which a slicer's settings divide the objects of the main model part."""

    def __init__(self, package: Package) -> None:
        self._of_object = {
            each.get("id"): each.all("volume") + each.all("part") for each in _objects(package)
        }

    def printed_triangles(self, identity: str, count: int) -> np.ndarray | slice:
        dropped = [
            slice(int(volume.get("firstid")), int(volume.get("lastid")) + 1)
            for volume in self._of_object.get(identity, [])
            if volume.get("firstid").isdigit() and volume.get("lastid").isdigit()
            if _is_unprinted(volume)
        ]
        if not dropped:
            return slice(None)
        printed = np.ones(count, bool)
        for span in dropped:
            printed[span] = False
        return printed

    def printed_components(self, identity: str, components: list[Element]) -> list[Element]:
        parts = [each for each in self._of_object.get(identity, []) if each.get("id")]
        if [each.get("id") for each in parts] == [each.get("objectid") for each in components]:
            # One mesh may serve twice, as a solid and as a cutter.
            return [
                use for use, part in zip(components, parts, strict=True) if not _is_unprinted(part)
            ]
        dropped = {part.get("id") for part in parts if _is_unprinted(part)}
        return [use for use in components if use.get("objectid") not in dropped]


def _objects(package: Package) -> Iterator[Element]:
    for name in filter(package.has, _SETTINGS):
        try:
            yield from markup.parse(markup.as_utf8(package.read(name))[0]).all("object")
        except Refusal:  # slicers leave names unescaped; the model itself may be sound
            continue
