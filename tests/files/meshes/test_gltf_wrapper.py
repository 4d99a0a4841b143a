import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files.meshes import plan_conversion, read_shape
from tests.files.meshes.gltf_layouts import LAYOUTS, build
from tests.files.meshes.helpers import ASKEW, QUARTER, area, turned, write_copy
from tests.files.meshes.test_gltf import content_of

NODE_MODULES = Path(__file__).resolve().parents[3] / ".ci" / "node_modules"


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_scene_turns_and_a_second_turn_adds_no_node(tmp_path, name):
    gltf = build(name)
    for scene in range(len(gltf["scenes"])):
        gltf["scene"] = scene
        first = turned(gltf.save(tmp_path))
        content = content_of(turned(first, QUARTER))
        assert len(content["nodes"]) == len(content_of(first)["nodes"])
        children = [child for node in content["nodes"] for child in node.get("children", [])]
        roots = {root for scene in content["scenes"] for root in scene["nodes"]}
        assert len(children) == len(set(children)) and roots.isdisjoint(children)


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name.startswith("godot")])
def test_a_single_root_stays_unmoved_or_is_no_longer_declared(tmp_path, name):
    path, copy = write_copy(build(name).save(tmp_path), ASKEW)
    content = content_of(path)
    if name.endswith("root"):
        assert "extensionsUsed" not in content and "GODOT_single_root" in copy.notes[0]
    else:
        assert content["extensionsUsed"] == ["GODOT_single_root"] and not copy.notes
        assert content["scenes"] == [{"nodes": [0]}] and list(content["nodes"][0]) == ["children"]


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name.startswith("skinned_root")])
def test_a_skinned_mesh_stays_a_root_with_its_animation(tmp_path, name):
    content = content_of(turned(build(name).save(tmp_path)))
    (skinned,) = (index for index, node in enumerate(content["nodes"]) if "skin" in node)
    assert skinned in content["scenes"][0]["nodes"]
    for animation in content.get("animations", []):
        assert animation["channels"][0]["target"]["node"] == skinned


def test_a_subtree_that_two_scenes_share_is_animated_in_both(tmp_path):
    content = content_of(turned(build("child_in_another_scene").save(tmp_path)))
    driven = [channel["target"]["node"] for channel in content["animations"][0]["channels"]]
    assert driven == [skin["joints"][0] for skin in content["skins"]] and len(set(driven)) == 2


@pytest.mark.parametrize(
    ("name", "corner"),
    [
        ("bone_outside_the_scene", [5, 0, 3]),
        ("parent_outside_the_scene", [0, 0, 0]),
        ("child_listed_as_a_root", [5, 0, 0]),
    ],
)
def test_where_a_loose_tree_puts_its_mesh(tmp_path, name, corner):
    shape = read_shape(build(name).save(tmp_path))
    assert area(shape) == pytest.approx(1) and shape.vertices[0].tolist() == corner


def validated(paths):
    """The codes of the messages about each."""
    if not (shutil.which("node") and (NODE_MODULES / "gltf-validator").is_dir()):
        pytest.skip("needs the Khronos validator, which .ci/run installs")
    command = ["node", Path(__file__).with_name("validate_gltf.js"), *paths]
    output = subprocess.check_output(command, env=os.environ | {"NODE_PATH": str(NODE_MODULES)})
    return dict(zip(paths, map(set, json.loads(output)), strict=True))


def assert_no_message_is_gained(sources, folder):
    copies = []
    for index, source in enumerate(sources):
        first, _ = write_copy(source, ASKEW, folder / str(index))
        copies += [first, write_copy(first, np.linalg.inv(ASKEW))[0]]
        baked, packed = (folder / f"{index} {name}" for name in ("baked", "packed"))
        copies += [
            write_copy(source, ASKEW, baked, bake=True, unit=0.01)[0],
            write_copy(first, QUARTER, first.parent / "baked", bake=True)[0],
            write_copy(source, ASKEW, packed, plan_conversion)[0],
        ]
    messages = validated([*sources, *copies])
    for index, path in enumerate(copies):
        source = sources[index // 5]
        assert not messages[path] - messages[source], source
    return messages


def test_the_khronos_validator_finds_nothing_new_in_a_copy(tmp_path):
    sources = [build(name).save(tmp_path / name) for name in LAYOUTS]
    messages = assert_no_message_is_gained(sources, tmp_path)
    assert "SCENE_NON_ROOT_NODE" in messages[tmp_path / "parent_outside_the_scene/a.gltf"]
    left = {code for path in messages.keys() - sources for code in messages[path]}
    assert not left & {"SCENE_NON_ROOT_NODE", "NODE_PARENT_OVERRIDE"}


def test_nor_in_a_copy_of_a_shared_case(shared, tmp_path):
    found = sorted((shared / "cases").rglob("*.gl[bt]*"))
    assert_no_message_is_gained([path for path in found if path.parent.name != "bad"], tmp_path)
