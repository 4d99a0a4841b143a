"""Bakes a turn into a 3MF's meshes, together with the rotations that its build gave them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.baking import CannotBake, Changes
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import Edit, splice
from qae_studio.files.meshes.threemf_package import Package
from qae_studio.files.meshes.threemf_scene import Model, Object, SceneReader, parse_matrix
from qae_studio.files.meshes.threemf_slicers import is_project

# What holds no position and no direction, other than the vertices and transforms.
_UNDERSTOOD = {
    *("model", "metadata", "metadatagroup", "resources", "object", "build", "item"),
    *("mesh", "vertices", "triangles", "components", "component"),
    *("trianglesets", "triangleset", "ref", "refrange"),
    *("basematerials", "base", "colorgroup", "color", "texture2d", "texture2dgroup", "tex2coord"),
    *("compositematerials", "composite", "multiproperties", "multi"),
}


_OF_DISPLAY = ("pbspecular", "pbmetallic", "translucent")


def with_transform(data: bytes, start: int, matrix: np.ndarray) -> Edit:
    return markup.with_attribute(data, start, "transform", markup.printed(matrix[:3].T))


def bake(package: Package, placement: np.ndarray) -> dict[str, list[Edit]]:
    """The edits, for each model part that has any."""
    if is_project(package):
        raise CannotBake("it is a slicer's project, whose settings go by the vertices as they are")
    reader = SceneReader(package, False)
    build = Object(reader.main, None)
    uses = _uses(reader, build)
    changes = Changes(key.used_by(use) for key, some in uses.items() for use in some)
    changes.of_held[build] = placement
    edits: dict[str, list[Edit]] = defaultdict(list)
    for key, some in uses.items():
        model, outer = reader.model(key.part), changes.of_held[key]
        for use in some:
            local = parse_matrix(use.get("transform"))
            # A mirror stays in the transform: in the vertices, it would turn the faces inside out.
            wanted = np.eye(3) if np.linalg.det(local) > 0 else None
            _, new = changes.choose(outer, local, [key.used_by(use)], wanted=wanted)
            if not np.array_equal(new, local):
                edits[key.part].append(with_transform(model.data, model.start_of(use), new))
        vertices = reader.element(key).first("mesh", "vertices")
        if vertices and not np.array_equal(outer, np.eye(4)):
            edits[key.part] += _turned_vertices(model, vertices, outer)
    return dict(edits)


def _uses(reader: SceneReader, build: Object) -> dict[Object, list[Element]]:
    """The items or components of each object that is built, after one that uses it."""
    uses, reached = {}, [build]
    for key in reached:
        if key not in uses:
            element = reader.element(key)
            uses[key] = element.all("build", "item") + element.all("components", "component")
            reached += [key.used_by(use) for use in uses[key]]
    for part in {key.part for key in uses}:
        for element in reader.model(part).root.walk():
            if element.tag not in _UNDERSTOOD and not element.tag.startswith(_OF_DISPLAY):
                raise CannotBake(f"its <{element.tag}> might not turn with them")
    return uses


def _turned_vertices(model: Model, vertices: Element, change: np.ndarray) -> Iterator[Edit]:
    for start, end, words in model.blocks(vertices):
        numbers = np.column_stack([words.find(axis) + 1 for axis in (b"x", b"y", b"z")])
        yield start, end, splice(model.source[start:end], [words.turned(numbers, change)])
