import pytest

from benchmarks import files
from qae_studio.files.meshes import read_shape
from tests.benchmarks.pages import number, tables
from tests.files.meshes.helpers import area


def test_the_benchmark_s_chair_has_the_triangles_asked_for():
    assert len(files.dense_chair(12_345).faces) == 12_345


def test_the_benchmark_reads_the_same_mesh_in_every_format(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_seconds", lambda job: job() or 1.0)
    _, table = files._formats(tmp_path, 200)
    assert all(name in table for name in files._FORMATS)
    areas = [area(read_shape(path)) for path in tmp_path.glob("10.*")]
    assert areas == pytest.approx([10 * area(files.dense_chair(20))] * 8, rel=1e-3)


def test_the_memory_of_a_real_run_is_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "NEW_MESH_SUFFIXES", (".ply",))
    (table,) = tables(*files._memory(tmp_path, 5000, "cpu"))
    assert table["PLY"]["the copy is"] == "turned"
    assert 0.1 < number(table["PLY"]["peak memory, GB"]) < 8  # torch alone takes that much
