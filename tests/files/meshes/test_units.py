"""A copy in another unit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.errors import UsageError
from qae_studio.files.meshes import plan_copy, ply_splats, read_shape
from qae_studio.files.meshes.ply_layout import PlyFile
from qae_studio.geometry.units import UNITS, conversion
from tests.files.meshes import test_threemf
from tests.files.meshes.helpers import ASKEW, QUARTER, save, turned, turns, write_copy
from tests.files.meshes.test_collada import collada
from tests.files.meshes.test_fbx import Fbx
from tests.files.meshes.test_gltf import Gltf
from tests.files.meshes.test_meshes import samples  # noqa: F401

units = st.sampled_from(list(UNITS.values()))


def test_what_each_format_declares(samples):  # noqa: F811
    declared = {path.suffix: read_shape(path).unit for path in samples}
    assert declared == dict.fromkeys([".obj", ".off", ".ply", ".stl"]) | {
        ".glb": 1,
        ".gltf": 1,
        ".dae": 1,
        ".fbx": 0.01,
        ".3mf": 0.0254,
    }


@given(turns, units, units, st.booleans(), st.data())
def test_the_true_size_stays(samples, scratch, turn, first, second, bake, data):  # noqa: F811
    path = data.draw(st.sampled_from(samples))
    shape = read_shape(path)
    unit = shape.unit or UNITS["mm"]
    metres = np.sqrt(shape.face_areas().sum()) * unit
    for number, asked in enumerate((first, second)):
        options = {"scale": conversion(unit, asked), "unit": asked, "bake": bake and number == 1}
        path = turned(path, turn, scratch / str(number), **options)
        copy = read_shape(path)
        assert copy.unit == (1 if ".gl" in path.suffix else shape.unit and asked)
        unit = copy.unit or asked
        assert np.sqrt(copy.face_areas().sum()) * unit == pytest.approx(metres, rel=1e-3)


def test_a_gltf_stays_in_metres(tmp_path):
    source = Gltf().save(tmp_path)
    path, copy = write_copy(source, np.eye(4), scale=conversion(1, 0.3048), unit=0.3048)
    assert path.read_bytes() == source.read_bytes() and copy.turn.scale == 1
    assert "has to stay m" in copy.notes[0]
    corrected, _ = write_copy(source, np.eye(4), unit=UNITS["cm"])  # it was really in centimetres
    assert read_shape(corrected).extents() == pytest.approx([0.01, 0.02, 0])


@pytest.mark.parametrize(
    "asset",
    [
        "",
        "<asset/>",
        '<asset><unit meter="0,01"/></asset>',
        "<asset><up_axis>X_UP</up_axis></asset>",
    ],
)
def test_a_corrected_unit_moves_nothing(tmp_path, asset):
    path = turned(save(tmp_path / "a.dae", collada(asset=asset)), np.eye(4), unit=0.001, up="+Z")
    shape, text = read_shape(path), path.read_text()
    assert (shape.unit, shape.declared_up) == (0.001, "+Z")
    assert text.count("<unit") == 1 and text.index("<unit") < text.index("<up_axis")


@pytest.mark.parametrize("inheritance", [0, 1, 2])
def test_every_fbx_object_takes_the_scale(tmp_path, inheritance):
    fbx, properties = Fbx(), {"InheritType": inheritance, "Lcl Scaling": [1.0, 2.0, 3.0]}
    fbx.model(properties, fbx.model(properties))
    turned(fbx.save(tmp_path), scale=10)


def test_a_slicer_s_project_keeps_its_unit(tmp_path):
    main = test_threemf.model(test_threemf.mesh_object())
    source = test_threemf.package(tmp_path, main, {"Metadata/model_settings.config": "<config/>"})
    path, copy = write_copy(source, np.eye(4), scale=25.4, unit=0.001)
    assert path.read_bytes() == source.read_bytes() and "has to stay in" in copy.notes[0]


def test_normals_keep_their_length(tmp_path):
    source = save(tmp_path / "a.obj", "v 0 0 0\nv 1 0 0\nv 0 2 0\nvn 0 0 1\nf 1//1 2//1 3//1\n")
    assert "v 0 25.4 0\nvn 0 0 1\n" in turned(source, np.eye(4), scale=12.7).read_text()


def test_voxels(shared, tmp_path):
    source = shared / "cases/reported/binvox_indented_header/seat.binvox"
    before, after = (
        read_shape(source),
        read_shape(write_copy(source, QUARTER, tmp_path, scale=10)[0]),
    )
    np.testing.assert_allclose(after.bounds(), 10 * before.moved(QUARTER).bounds())
    assert after.cell_size == pytest.approx(10 * before.cell_size)


@pytest.mark.parametrize(
    "name", ["splat_harmonics/splat.ply", "splat_compressed/splat.compressed.ply"]
)
def test_splats_grow_with_their_places(shared, tmp_path, name):
    def columns(scale):
        path, _ = write_copy(shared / "cases/reported" / name, ASKEW, tmp_path, scale=scale)
        ply = PlyFile(path.read_bytes())
        return {k: ply.scalars(t, (k,), slice(None)) for t in ply.tables() for k in t.columns}

    before, after = columns(1), columns(8)
    assert {*ply_splats.SCALES, "min_scale_x"} & before.keys()
    for key, old in before.items():
        if "scale_" in key:
            old = old + np.log(8)
        elif key.removeprefix("min_").removeprefix("max_") in ("x", "y", "z"):
            old = old * 8
        np.testing.assert_allclose(after[key], old, atol=1e-5, rtol=0, err_msg=key)


@pytest.mark.parametrize("options", [{"scale": 0}, {"scale": np.nan}, {"unit": -1}])
def test_a_size_must_be_above_zero(tmp_path, options):
    with pytest.raises(UsageError, match="above zero"):
        plan_copy(Gltf().save(tmp_path), ASKEW, **options)
