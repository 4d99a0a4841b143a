import pytest

from qae_studio.files.discover import find_sources
from qae_studio.files.meshes import read_shape
from tests.files.test_archives import ASKEW, OBJ, save, write_copy, zipped


@pytest.mark.parametrize("name", ["テーブル", "ソファー"])
def test_names_in_shift_jis_are_read_and_still_find_one_another(tmp_path, monkeypatch, name):
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))
    raw = name.encode("cp932")
    blank = "x" * len(raw)
    files = {
        f"{blank}.obj": b"mtllib " + raw + b".mtl\nusemtl a\n" + OBJ.encode(),
        f"{blank}.mtl": "newmtl a\nKd 1 0 0",
    }
    (source,) = find_sources([save(tmp_path / "a.zip", zipped(files).replace(blank.encode(), raw))])
    _, copy = write_copy(source.path, ASKEW, tmp_path / "out")
    assert source.path.name == f"{name}.obj"
    assert len(copy.companions) == 1 and not copy.notes
    written = read_shape(tmp_path / "out" / source.path.name, appearance=True)
    assert written.parts[0].colour == pytest.approx((1, 0, 0))
