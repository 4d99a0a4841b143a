"""COLLADA 1.4 and 1.5. A copy has one more node around each scene's roots, or turns a rig's own."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.collada_companions import bring_companions
from qae_studio.files.meshes.collada_scene import (
    TRANSFORMS,
    UP_AXES,
    SceneReader,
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
    if turn.moves:
        edits += _wrap(root, turn.matrix)
    if turn.up not in (None, declared_up(root)):
        names = {axis: name for name, axis in UP_AXES.items()}
        if turn.up in names:
            edits.append(_declare_up(root, names[turn.up]))
        else:
            companions.note(f"COLLADA cannot declare {turn.up} as up")
    return writing(markup.stored_as(codec, edited(root.data, edits))) if edits else verbatim(path)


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
            yield from (edit for each in nodes for edit in _turn_in_place(each, matrix))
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


def _turn_in_place(node: Element, matrix: np.ndarray) -> Iterator[Edit]:
    """One matrix in place of the node's transforms, since Blender reads nothing beside a matrix."""
    tag = f"{node.prefix}matrix"
    text = f'<{tag} sid="transform">{markup.printed(matrix @ local_matrix(node))}</{tag}>'
    if node.is_empty_tag:
        yield node.with_content(text)
        return
    position = next((each.start for each in node.children if each.tag != "asset"), node.closing)
    yield position, position, text.encode()
    yield from ((each.start, each.end, b"") for each in node.children if each.tag in TRANSFORMS)


def _declare_up(root: Element, name: str) -> Edit:
    if axis := root.first("asset", "up_axis"):
        return axis.with_content(name)
    text = f"<{root.prefix}up_axis>{name}</{root.prefix}up_axis>"
    asset = root.first("asset")
    if asset is None:
        text = f"<{root.prefix}asset>{text}</{root.prefix}asset>"
        return root.opened, root.opened, text.encode()
    if asset.is_empty_tag:
        return asset.with_content(text)
    extra = asset.first("extra")  # the one thing that the schema puts after it
    position = extra.start if extra else asset.closing
    return position, position, text.encode()
