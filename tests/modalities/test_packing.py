import time
from contextlib import closing

import pytest
from scipy.spatial.transform import Rotation

from qae_studio.errors import FileError
from qae_studio.files import packed_reading
from qae_studio.files.images import encode_png
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.depth import depth_map
from qae_studio.geometry.generated import generate
from qae_studio.modalities import DepthModality, MeshModality
from qae_studio.runtime.workers import run_in_workers


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that went to a reader."""
    names = []

    def watched(jobs):
        return run_in_workers(names.append(job[1].name) or job for job in jobs)

    monkeypatch.setattr(packed_reading, "run_in_workers", watched)
    return names


def write_bed(path, seed):
    tilted = generate("bed", seed).moved(Rotation.from_rotvec([0.3, 0.2, 0.1]).as_matrix())
    path.write_bytes(encode_mesh(tilted, path.suffix))
    time.sleep(0.025)  # a file that has only just changed is not cached
    return path


def read(intake, paths, square_up=True):
    return [result for _, result in intake.read_packed(paths, square_up)]


@pytest.mark.parametrize("intake", [MeshModality(16), DepthModality()])
def test_only_changed_and_broken_files_are_read_again(tmp_path, opened, intake, monkeypatch):
    monkeypatch.setattr(packed_reading, "_ROUND", 3)
    paths = [write_bed(tmp_path / name, n) for n, name in enumerate(["a.glb", "b.ply", "c.stl"])]
    paths.insert(1, tmp_path / "absent.obj")
    a, _, b, c = read(intake, paths)
    opened.clear()
    write_bed(paths[2], 9)
    again = read(intake, paths)
    assert opened == ["absent.obj", "b.ply"]
    assert (again[0], again[3]) == (a, c) and again[2] not in (a, b, c)
    assert isinstance(again[1], FileError)


def test_other_settings_or_other_code_read_afresh(tmp_path, opened, monkeypatch):
    paths = [write_bed(tmp_path / "a.ply", 1)]
    ways = (
        (MeshModality(16), True),
        (MeshModality(16), False),
        (MeshModality(32), True),
        (DepthModality(), True),
    )
    assert len({read(intake, paths, square_up)[0] for intake, square_up in 2 * ways}) == 4
    assert len(opened) == 4
    monkeypatch.setattr(packed_reading, "_code_digest", lambda: "a new voxeliser")
    read(MeshModality(16), paths)
    assert len(opened) == 5


def test_a_run_that_is_stopped_keeps_what_it_read(tmp_path, opened):
    paths = [write_bed(tmp_path / f"{n}.ply", n) for n in range(2)]
    with closing(MeshModality(16).read_packed(paths, False)) as results:
        next(results)
    opened.clear()
    read(MeshModality(16), paths, False)
    assert opened == ["1.ply"]


def test_a_cached_image_is_still_left_out_among_meshes(tmp_path):
    image = tmp_path / "a.png"
    image.write_bytes(encode_png(depth_map(generate("bed", 0))))
    mesh = write_bed(tmp_path / "b.ply", 0)
    assert isinstance(read(DepthModality(), [image])[0], bytes)
    assert "texture" in read(DepthModality(), [image, mesh])[0].cause
