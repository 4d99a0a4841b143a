import time

from benchmarks import scale
from qae_studio.files.meshes import read_shape
from qae_studio.files.packed_reading import open_cache
from qae_studio.geometry.generated import generate
from qae_studio.geometry.voxels import voxelise
from qae_studio.modalities import MeshModality
from tests.benchmarks.pages import number, tables


def test_the_entries_written_directly_are_those_that_reading_would_leave(tmp_path):
    grids = [voxelise(generate("chair", seed), 32) for seed in range(2)]
    paths = scale._write_copies(tmp_path, [scale._as_binvox(grid) for grid in grids], 5)
    assert (voxelise(read_shape(paths[3]), 32) == grids[1]).all()
    time.sleep(0.025)  # a file that has only just changed is not cached
    scale._fill_cache(paths, 2)
    read, recipe = MeshModality(32).packer(paths, square_up=True)
    with open_cache(recipe) as cache:
        assert cache.get(paths) == [read(path) for path in paths]


def test_a_real_run_shows_its_first_step_and_its_memory(monkeypatch):
    monkeypatch.setattr(scale, "_QUICK", scale._Sizes(2, (), 6, 2))
    (table,) = tables(*scale.run(None, True, "cpu"))
    row = table["6"]
    assert (row["cache"], row["steps"]) == ("full", "2")
    assert number(row["first step, s"]) > 0 and 0.1 < number(row["peak memory, GB"]) < 8
