from pathlib import PurePosixPath

import pytest

from tests.files.meshes.helpers import QUARTER, png, save, write_copy
from tests.files.meshes.test_collada import SHOWN, collada
from tests.files.meshes.test_companions import chair
from tests.files.meshes.test_fbx import Fbx
from tests.files.meshes.test_gltf import Gltf

CACHE = '<?xml version="1.0"?>\n<Autodesk_Cache_File/>'


def brought(source, **options):
    """The companions' places, the copy's bytes and its notes."""
    out = source.parent.parent / "out"
    path, copy = write_copy(source, QUARTER, out, **options)
    return {str(file.path) for file in copy.companions}, path.read_bytes(), copy.notes


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("reference", "tiles", "stranger"),
    [
        ("maps/oak.<UDIM>.png", ["maps/oak.1001.png", "maps/oak.1012.png"], "maps/oak.9001.png"),
        ("oak_<udim>.png", ["oak_1002.png"], "oak_old_1002.png"),
        ("oak.%(UDIM)d.png", ["oak.1001.png", "oak.1002.png"], "oak.1001.jpg"),
        ("oak_<UVTILE>.png", ["oak_u1_v1.png", "oak_u2_v1.png"], "oak_1001.png"),
        ("oak_u<U>_v<V>.png", ["oak_u1_v1.png", "oak_u1_v12.png"], "oak_u1.png"),
        ("<UDIM>.png", ["1001.png", "1002.png"], "a1001.png"),
        ("fire.####.png", ["fire.0001.png", "fire.0002.png"], "fire.png"),
        ("oak.1001.png", ["oak.1001.png", "oak.1002.png"], "ash.1002.png"),
        ("IMG_1001.png", ["IMG_1001.png"], "IMG_1002.png"),
    ],
)
def test_every_tile_comes_along_and_no_other_file(folder, reference, tiles, stranger):
    for name in (*tiles, stranger):
        save(folder / name, png())
    places, _, notes = brought(chair(folder, reference.encode()))
    assert places == {*tiles, "material.mtl"} and not notes
    assert reference in (folder.with_name("out") / "material.mtl").read_text()


def test_tiles_get_a_number_together(folder):
    for name in ("textures/OAK.1001.png", "textures/OAK.1002.png"):
        save(folder / name, png())
    source = chair(folder, rb"C:\art\oak.<UDIM>.png")
    places, *_ = brought(source, claim=lambda path, digest: path != PurePosixPath("oak.1002.png"))
    assert places == {"oak-2.1001.png", "oak-2.1002.png", "material.mtl"}
    assert " oak-2.<UDIM>.png" in (folder.with_name("out") / "material.mtl").read_text()


def test_tiles_outside_stay_there(folder, tmp_path):
    tiles = tuple(save(tmp_path / "maps" / f"oak.{n}.png", png()) for n in (1001, 1002))
    path, copy = write_copy(chair(folder, b"../maps/oak.<UDIM>.png"), QUARTER)
    assert copy.outside == tiles and len(copy.companions) == 1
    assert (
        f"{tmp_path.as_posix()}/maps/oak.<UDIM>.png" in path.with_name("material.mtl").read_text()
    )


def test_obj_spectra_and_map_libraries_come_and_other_models_are_noted(folder):
    source = chair(folder, b"film.mp4\nKd spectral oak.rfl 1.0")
    save(source, b"maplib a.mpl\nshadow_obj low.obj\n# recall this\n" + source.read_bytes())
    for name in ("film.mp4", "oak.rfl", "a.mpl", "low.obj"):
        save(folder / name, "data")
    places, _, (note,) = brought(source)
    assert places == {"film.mp4", "oak.rfl", "a.mpl", "material.mtl"} and "low.obj" in note


def test_the_files_of_gltf_extensions_come_along(folder):
    gltf = Gltf()
    gltf["extensions"] = {
        "KHR_audio_emitter": {"audio": [{"uri": "creak.mp3"}, {"uri": "diary.txt"}]},
        "EXT_lights_ies": {"lights": [{"uri": "lamp.ies"}]},
        "EXT_structural_metadata": {"schemaUri": "schema.json"},
    }
    gltf["nodes"][0]["extensions"] = {"VENDOR_shader": {"uri": "wood.glsl"}}
    gltf["extras"] = {"uri": "extra.mp3"}
    wanted = {"creak.mp3", "lamp.ies", "schema.json", "wood.glsl"}
    for name in (*wanted, "diary.txt", "extra.mp3"):
        save(folder / name, '{"classes": {}}')
    places, _, (note,) = brought(gltf.save(folder))
    assert places == wanted and note.startswith("diary.txt is not")


def test_a_collada_library_comes_with_all_that_it_names(folder):
    faces = "".join(f"<init_from><ref>{side}.png</ref></init_from>" for side in ("up", "down"))
    save(
        folder / "looks" / "wood.dae",
        f"""<COLLADA><library_images><image><create_cube>{faces}</create_cube></image>
        </library_images><effect><include url="wood.fx"/></effect>
        <instance_effect url="wood.dae#e"/></COLLADA>""",
    )
    for name in ("up.png", "down.png", "wood.fx"):
        save(folder / "looks" / name, png())
    save(folder / "other.dae", collada())
    uses = """<instance_material target='looks/wood.dae#m'/><instance_effect url="other.dae#e"/>"""
    source = save(folder / "a.dae", collada(nodes=f"<node>{SHOWN}<extra>{uses}</extra></node>"))
    places, data, (note,) = brought(source, claim=lambda path, digest: path.name != "wood.dae")
    assert places == {f"looks/{name}" for name in ("up.png", "down.png", "wood.fx", "wood-2.dae")}
    assert b'"looks/wood-2.dae#m"' in data and b'/in/other.dae#e"' in data and "other.dae" in note
    assert 'url="#e"' in (folder.with_name("out") / "looks/wood-2.dae").read_text()


@pytest.mark.parametrize("form", [(7400, False), (7400, True), (6100, False)])
def test_fbx_caches_sounds_sequences_and_tiles_come_along(folder, form):
    fbx = Fbx(*form)
    fbx.model()

    def naming(name):
        return "RelativeFilename", [name], []

    fbx.add("Texture", "", [naming("gone/x.png"), ("FileName", ["D:/oak.<UDIM>.png"], [])])
    fbx.add("Video", "Clip", [fbx.properties({"ImageSequence": 1}), naming("fire8.png")])
    fbx.add("Audio", "Clip", [naming("creak.wav")])
    fbx.add("Cache", "", [fbx.properties({"CacheFileName": "fpc\\cloth.xml"})])
    fbx.add("Cache", "", [fbx.properties({"CacheAbsoluteFileName": "D:/art/flag.pc2"})])
    wanted = {"oak.1001.png", "oak.1002.png", "fire8.png", "fire10.png", "creak.wav", "flag.pc2"}
    for name in (*wanted, "fpc/clothFrame1.mcx", "fpc/clothes.mcx"):
        save(folder / name, png())
    save(folder / "fpc/cloth.xml", CACHE)
    places, data, notes = brought(fbx.save(folder), claim=lambda path, _: path.name != "cloth.xml")
    assert places == {*wanted, "fpc/cloth-2.xml", "fpc/cloth-2Frame1.mcx"} and not notes
    assert b"fpc/cloth-2.xml" in data and b"D:/" not in data
