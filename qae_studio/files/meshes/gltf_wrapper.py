"""Puts a turn into a glTF file's nodes, and leaves them as valid as they were."""

import copy
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from qae_studio.files.meshes.gltf_data import Json, extension
from qae_studio.files.meshes.gltf_nodes import Tree, local_matrix, set_matrix
from qae_studio.files.meshes.patching import WRAPPER_NAME

_SINGLE_ROOT = "GODOT_single_root"


def wrap(content: Json, matrix: np.ndarray, note: Callable[[str], None]) -> None:
    wrapper = _Wrapper(content, matrix)
    if _SINGLE_ROOT in content.get("extensionsUsed", []):
        if wrapper.wrap_below_single_root():
            return
        for key in ("extensionsUsed", "extensionsRequired"):
            _set_list(content, key, [name for name in content.get(key, []) if name != _SINGLE_ROOT])
        note(f"{_SINGLE_ROOT} is no longer declared: it forbids turning what the root holds")
    wrapper.wrap_scenes()


def _set_list(item: Json, key: str, values: list) -> None:
    """glTF allows no empty list."""
    if values:
        item[key] = values
    else:
        item.pop(key, None)


def _animated(target: Json) -> tuple[int | None, str | None]:
    """The node that a channel drives, and which of its properties."""
    match extension(target, "KHR_animation_pointer").get("pointer", "").split("/"):
        case ["", "nodes", index, path, *_]:
            return int(index), path
    return target.get("node"), target.get("path")


def _retarget(target: Json, node: int) -> None:
    if pointed := extension(target, "KHR_animation_pointer"):
        pointed["pointer"] = f"/nodes/{node}/{pointed['pointer'].split('/', 3)[3]}"
    else:
        target["node"] = node


class _Wrapper:
    def __init__(self, content: Json, matrix: np.ndarray) -> None:
        self.content, self.matrix = content, matrix
        self.tree = Tree(content)
        self.nodes: list[Json] = content["nodes"]
        self.skins: list[Json] = content.get("skins", [])
        self.joints = {joint for skin in self.skins for joint in skin.get("joints", [])}
        self.channels: dict[int | None, list[tuple[Json, Json]]] = defaultdict(list)
        for animation in content.get("animations", []):
            for channel in animation.get("channels", []):
                self.channels[_animated(channel.get("target", {}))[0]].append((animation, channel))

    def wrap_below_single_root(self) -> bool:
        """Node 0 must stay the only root, unmoved. That works if all it does is hold the others."""
        root = self.nodes[0]
        if (
            [scene.get("nodes") for scene in self.tree.scenes] != [[0]]
            or any(key in root for key in ("mesh", "camera", "extensions"))
            or self.channels.get(0)
            or 0 in self.joints
            or not np.array_equal(local_matrix(root), np.eye(4))
        ):
            return False
        _set_list(root, "children", self._turned(root.get("children", [])))
        return True

    def wrap_scenes(self) -> None:
        """A node has one parent, so roots get a wrapper for each set of scenes that they are in."""
        scenes = self.tree.scenes
        listed = [self.tree.roots(scene) for scene in scenes]
        shown = self.tree.below([root for roots in listed for root in roots])
        owners = {
            root for roots in listed for root in roots if self.tree.parents.get(root) in shown
        }
        stray = self.tree.tops(self.joints - shown)  # they place a skin from outside the scenes
        clones = {root: self._cloned(root) for root in sorted(owners)}
        shown_in: dict[int, list[int]] = defaultdict(list)
        for index, roots in enumerate(listed):
            for root in roots:
                shown_in[clones.get(root, root)].append(index)
        self._detach(set(shown_in))
        groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for root, its_scenes in shown_in.items():
            groups[tuple(its_scenes)].append(root)
        groups[()] = stray

        new_roots: list[list[int]] = [[] for _ in scenes]
        for scene_set, roots in groups.items():
            skinned, others = self._apart_from_skins(roots)
            for root in self._turned(others) + skinned:
                for index in scene_set:
                    new_roots[index].append(root)
        for scene, roots in zip(scenes, new_roots, strict=True):
            if roots:
                scene["nodes"] = roots

    def _add(self, node: Json) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _turned(self, siblings: list[int]) -> list[int]:
        """The nodes that take their place: earlier wrappers, and a new one for the rest."""
        earlier = [
            index
            for index in siblings
            if self.nodes[index].get("name") == WRAPPER_NAME and not self.channels.get(index)
        ]
        for index in (reused := set(earlier)):
            set_matrix(self.nodes[index], self.matrix @ local_matrix(self.nodes[index]))
        if rest := [index for index in siblings if index not in reused]:
            earlier.append(self._add({"name": WRAPPER_NAME, "children": rest}))
            set_matrix(self.nodes[-1], self.matrix)
        return earlier

    def _detach(self, roots: set[int]) -> None:
        """Takes roots from parents that no scene shows, and whose matrices do not apply to them."""
        for parent in {self.tree.parents[root] for root in roots if root in self.tree.parents}:
            node = self.nodes[parent]
            children = node["children"]
            _set_list(node, "children", [child for child in children if child not in roots])
            if "children" not in node:  # a node with nothing in it draws a remark from validators
                node.setdefault("extras", {"formerChildren": children})

    def _cloned(self, root: int) -> int:
        """A second subtree, for a node that is a root in one scene and a child in another."""
        new = {
            old: self._add(copy.deepcopy(self.nodes[old]))
            for old in sorted(self.tree.below([root]))
        }
        self.joints |= {new[joint] for joint in self.joints & new.keys()}
        for old, index in new.items():
            node = self.nodes[index]
            _set_list(node, "children", [new[child] for child in node.get("children", [])])
            if "skin" in node:
                skin = {key: v for key, v in self.skins[node["skin"]].items() if key != "skeleton"}
                self.skins.append(skin | {"joints": [new.get(j, j) for j in skin["joints"]]})
                node["skin"] = len(self.skins) - 1
            for animation, channel in self.channels.get(old, []):
                animation["channels"].append(twin := copy.deepcopy(channel))
                _retarget(twin["target"], index)
                self.channels[index].append((animation, twin))
        return new[root]

    def _apart_from_skins(self, roots: list[int]) -> tuple[list[int], list[int]]:
        """Only joints place a skinned mesh, so it stays a root, as the specification advises."""
        skinned, others = [], []
        for root in roots:
            node = self.nodes[root]
            has_light = extension(node, "KHR_lights_punctual")
            if not self._is_skinned(node):
                others.append(root)
            elif node.get("children") or "camera" in node or has_light or root in self.joints:
                skinned.append(self._mesh_moved_out(root))
                others.append(root)
            else:
                skinned.append(root)
        return skinned, others

    def _is_skinned(self, node: Json) -> bool:
        if not ("skin" in node and "mesh" in node and self.skins[node["skin"]].get("joints")):
            return False
        primitives = self.content["meshes"][node["mesh"]].get("primitives", [])
        return all("JOINTS_0" in each.get("attributes", {}) for each in primitives)

    def _mesh_moved_out(self, root: int) -> int:
        node = self.nodes[root]
        moved = {key: node.pop(key) for key in ("mesh", "skin", "weights") if key in node}
        index = self._add(moved | ({"name": node["name"]} if "name" in node else {}))
        for _, channel in self.channels.get(root, []):
            if _animated(channel["target"])[1] == "weights":
                _retarget(channel["target"], index)
        return index
