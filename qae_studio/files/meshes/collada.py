"""COLLADA 1.4 and 1.5. A copy has one more node around each scene's roots, or turns a rig's own."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.baking import unless_impossible
from qae_studio.files.meshes.collada_baking import bake, is_pose_node, with_matrix
from qae_studio.files.meshes.collada_companions import bring_companions
from qae_studio.files.meshes.collada_scene import (
    TRANSFORMS,
    UP_AXES,
    SceneReader,
    declared_unit,
    declared_up,
    local_matrix,
)
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import (
    WRAPPER_NAME,
    Edit,
    Turn,
    Writer,
    edited,
    verbatim,
    writing,
)
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.units import SPELLED_UNITS


def _open(path: Path) -> tuple[Element, str]:
    data, codec = markup.as_utf8(path.read_bytes())
    root = markup.parse(data)
    if root.tag != "COLLADA":
        raise Refusal(f"not a COLLADA file: it is XML about <{root.tag}>")
    return root, codec


def read(path: Path, appearance: bool) -> Shape:
    return SceneReader(_open(path)[0], path.parent, appearance).shape()


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    root, codec = _open(path)
    edits = bring_companions(root, path, companions)
    edits += _turned(root, turn, companions)
    facts = {}
    if turn.unit and turn.unit != declared_unit(root):
        name = SPELLED_UNITS.get(turn.unit, "unit")
        facts["unit"] = f' name="{name}" meter="{turn.unit:.15g}">'
    if turn.up not in (None, declared_up(root)):
        names = {axis: name for name, axis in UP_AXES.items()}
        if turn.up in names:
            facts["up_axis"] = f">{names[turn.up]}"
        else:
            companions.note(f"COLLADA cannot declare {turn.up} as up")
    if facts:
        edits += _declare(root, facts)
    return writing(markup.stored_as(codec, edited(root.data, edits))) if edits else verbatim(path)


def _turned(root: Element, turn: Turn, companions: Companions) -> list[Edit]:
    roots = root.all("library_visual_scenes", "visual_scene", "node")
    if turn.bake and (turn.moves or any(map(is_pose_node, roots))):
        with unless_impossible(companions.note):
            return bake(root, turn)
    return list(_wrap(root, turn.placement)) if turn.moves else []


def _wrap(root: Element, matrix: np.ndarray) -> Iterator[Edit]:
    taken = {element.get("id") for element in root.walk()}
    numbered = (f"{WRAPPER_NAME}-{number}" if number else WRAPPER_NAME for number in count())
    free_ids = (name for name in numbered if name not in taken)
    animated = {each.get("target").split("/")[0] for each in root.walk() if each.tag == "channel"}
    instanced = {each.get("url")[1:] for each in root.walk() if each.tag == "instance_node"}
    for scene in root.all("library_visual_scenes", "visual_scene"):
        if not (nodes := scene.all("node")):
            continue
        first, node, step = nodes[0], f"{scene.prefix}node", f"{scene.prefix}matrix"
        steps = [child for child in first.children if child.tag in TRANSFORMS]
        is_ours = first.get("name") == WRAPPER_NAME and first.get("id", "?") not in animated
        if is_ours and len(nodes) == 1 and [each.tag for each in steps] == ["matrix"]:
            yield steps[0].with_content(markup.printed(matrix @ local_matrix(first)))
            continue
        if _is_rig(nodes, animated | instanced):
            for each in nodes:
                yield from with_matrix(each, matrix @ local_matrix(each))
            continue
        opening = f'<{node} id="{next(free_ids)}" name="{WRAPPER_NAME}">'
        opening += f'<{step} sid="transform">{markup.printed(matrix)}</{step}>\n'
        yield first.start, first.start, opening.encode()
        yield nodes[-1].end, nodes[-1].end, f"\n</{node}>".encode()


def _is_rig(roots: list[Element], fixed: set[str]) -> bool:
    """Blender draws an armature under an added node without the file's up axis and unit."""
    return all(
        root.get("type") != "JOINT" and root.get("id", "?") not in fixed for root in roots
    ) and any(child.get("type") == "JOINT" for root in roots for child in root.all("node"))


def _declare(root: Element, facts: dict[str, str]) -> Iterator[Edit]:
    """Puts these elements into the asset: a unit, then an up axis, as the schema orders them."""
    asset, prefix = root.first("asset"), root.prefix
    texts = {tag: f"<{prefix}{tag}{rest}</{prefix}{tag}>" for tag, rest in facts.items()}
    whole = "".join(texts.values())
    if asset is None:
        yield root.opened, root.opened, f"<{prefix}asset>{whole}</{prefix}asset>".encode()
    elif asset.is_empty_tag:
        yield asset.with_content(whole)
    else:
        for tag, text in texts.items():
            old, later = asset.first(tag), asset.first("up_axis") or asset.first("extra")
            position = later.start if later else asset.closing
            yield *((old.start, old.end) if old else (position, position)), text.encode()
