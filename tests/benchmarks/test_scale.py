import time

from benchmarks import scale
from qae_studio.files.meshes import read_shape
from qae_studio.files.packed_reading import open_cache
from qae_studio.geometry.generated import generate
from qae_studio.geometry.voxels import voxelise
from qae_studio.workflows.train.intake import Shells
from qae_studio.workflows.train.shells import read_shell


def test_the_entries_written_directly_are_those_that_reading_would_leave(tmp_path):
    grids = [voxelise(generate("chair", seed), 32) for seed in range(2)]
    paths = scale._write_copies(tmp_path, [scale._as_binvox(grid) for grid in grids], 5)
    assert (voxelise(read_shape(paths[3]), 32) == grids[1]).all()
    time.sleep(0.025)  # a file that has only just changed is not cached
    scale._fill_cache(paths, 2)
    with open_cache(Shells(32).recipe(square_up=True)) as cache:
        assert cache.get(paths) == [read_shell(path, 32, True) for path in paths]
