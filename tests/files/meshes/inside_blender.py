"""Run by Blender. Exports a scene to a folder, then imports the files that stdin names.

The folder holds `scene.json`: vertices, faces, and the rotation that lays them down.
"""

import json
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

FBX_AXES = [("-Z", "Y"), ("Z", "Y"), ("X", "Y"), ("Y", "Z"), ("-Y", "Z"), ("Y", "-X")]
IMPORTERS = {
    ".dae": bpy.ops.wm.collada_import,
    ".fbx": bpy.ops.import_scene.fbx,
    ".glb": bpy.ops.import_scene.gltf,
    ".gltf": bpy.ops.import_scene.gltf,
    ".obj": bpy.ops.wm.obj_import,
    ".stl": bpy.ops.wm.stl_import,
}
vars(np).setdefault("bool", bool)  # Blender 3.4's glTF add-on predates Debian's NumPy


def clear():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.armatures])


def add(data):
    bpy.context.collection.objects.link(made := bpy.data.objects.new(data.name, data))
    return made


def build(scene, rigged):
    """Rigged, it is stored upright and squashed: a shape key and a bone give it its pose."""
    clear()
    vertices, lying = np.array(scene["vertices"]), Matrix(scene["lying"]).to_4x4()
    mesh = bpy.data.meshes.new("shape")
    mesh.from_pydata((vertices * [1, 1, 0.5 if rigged else 1]).tolist(), [], scene["faces"])
    shape = add(mesh)
    if not rigged:
        shape.matrix_world = lying
        return
    shape.shape_key_add()
    key = shape.shape_key_add()
    key.data.foreach_set("co", (vertices * [1, 1, 1.5]).ravel())
    key.value = 0.5
    bpy.context.view_layer.objects.active = shape.parent = rig = add(bpy.data.armatures.new("rig"))
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["bone"].matrix_basis = lying
    shape.vertex_groups.new(name="bone").add(range(len(vertices)), 1, "REPLACE")
    shape.modifiers.new("skin", "ARMATURE").object = rig


def export(folder, scene):
    for kind in ("rigid", "rigged"):
        build(scene, kind == "rigged")
        stem = folder / kind
        for forward, up in FBX_AXES:
            axes = {"axis_forward": forward, "axis_up": up}
            bpy.ops.export_scene.fbx(filepath=f"{stem}_{forward}_{up}.fbx", bake_anim=False, **axes)
        bpy.ops.export_scene.gltf(filepath=f"{stem}.glb", export_current_frame=True)
        if "collada_export" in dir(bpy.ops.wm):  # not in every build
            bpy.ops.wm.collada_export(filepath=f"{stem}.dae")
        bpy.ops.wm.obj_export(filepath=f"{stem}.obj", export_materials=False)
        is_new = "stl_export" in dir(bpy.ops.wm)
        (bpy.ops.wm.stl_export if is_new else bpy.ops.export_mesh.stl)(filepath=f"{stem}.stl")


def shown(path):
    """The vertices on screen and the objects, after an import with the default settings."""
    clear()
    IMPORTERS[Path(path).suffix](filepath=path)
    vertices = [
        list(instance.matrix_world @ vertex.co)
        for instance in bpy.context.evaluated_depsgraph_get().object_instances
        if instance.object.type == "MESH"
        for vertex in instance.object.data.vertices
    ]
    objects = {
        each.name: [each.type, np.array(each.matrix_world.to_3x3()).tolist()]
        for each in bpy.data.objects
    }
    return {"vertices": vertices, "objects": objects}


folder = Path(sys.argv[-1])
export(folder, json.loads((folder / "scene.json").read_text()))
print("\nexported", flush=True)
(folder / "shown.json").write_text(json.dumps({path: shown(path) for path in json.load(sys.stdin)}))
