"""Arrangements of glTF nodes that a plain wrapper around the roots would spoil."""

import numpy as np

from tests.files.meshes.helpers import TRIANGLE
from tests.files.meshes.test_gltf import Gltf

SKINNED = {"mesh": 0, "skin": 0}
BONE = {"name": "bone", "translation": [0, 0, 3], "rotation": [0.6, 0, 0, 0.8]}
MOVED = {"translation": [5, 0, 0]}
GODOT = {"extensionsUsed": ["GODOT_single_root"]}


def _layout(nodes, *scenes, joints=(), animated=None, **more):
    return nodes, scenes, joints, animated, more


LAYOUTS = {
    "plain": _layout([{"mesh": 0} | MOVED], [0]),
    "godot": _layout([{"children": [1, 2]}, {"mesh": 0}, {"mesh": 0} | MOVED], [0], **GODOT),
    "godot_skin": _layout([{"children": [1, 2]}, SKINNED, BONE], [0], joints=[2], **GODOT),
    "godot_mesh_on_root": _layout([{"mesh": 0}], [0], **GODOT),
    "godot_animated_root": _layout(
        [{"children": [1]}, {"mesh": 0}], [0], animated=(0, "translation"), **GODOT
    ),
    "skinned_root": _layout([SKINNED, BONE], [0, 1], joints=[1]),
    "skinned_root_above_its_bone": _layout(
        [SKINNED | {"children": [1]}, BONE], [0], joints=[1], animated=(0, "weights")
    ),
    "skinned_root_is_its_bone": _layout([SKINNED | BONE], [0], joints=[0]),
    "bone_outside_the_scene": _layout([SKINNED, BONE, {"children": [1]} | MOVED], [0], joints=[1]),
    "parent_outside_the_scene": _layout([{"children": [1]} | MOVED, {"mesh": 0}], [1]),
    "child_listed_as_a_root": _layout([{"children": [1]} | MOVED, {"mesh": 0}], [1, 0]),
    "child_in_another_scene": _layout(
        [{"children": [1]} | MOVED, {"children": [2, 3]}, SKINNED, BONE],
        [1],
        [0],
        joints=[3],
        animated=(3, "translation"),
    ),
}


def build(name, vertices=TRIANGLE):
    """The vertices are those of separate triangles."""
    nodes, scenes, joints, animated, more = LAYOUTS[name]
    gltf = Gltf(vertices)
    gltf["accessors"][0] |= {
        key: pick(vertices.astype("f4"), axis=0).tolist()
        for key, pick in (("min", np.min), ("max", np.max))
    }
    gltf.update(more, nodes=nodes, scenes=[{"nodes": roots} for roots in scenes], scene=0)
    if joints:
        gltf["skins"] = [{"joints": joints}]
        gltf.primitive["attributes"] |= {
            "JOINTS_0": gltf.accessor(np.zeros((len(vertices), 4)), "u1"),
            "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * len(vertices)),
        }
    if animated:
        node, path = animated
        if path == "weights":
            still = gltf.accessor(0 * vertices, min=[0] * 3, max=[0] * 3)
            gltf.primitive["targets"] = [{"POSITION": still}]
        value = [0] if path == "weights" else [nodes[node].get(path, [0, 0, 0])]
        sampler = {"input": gltf.accessor([0], min=[0], max=[0]), "output": gltf.accessor(value)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        gltf["animations"] = [{"samplers": [sampler], "channels": [channel]}]
    return gltf
