"""Zip archives, as `find_sources` opens them."""

import io
import os
import shutil
import stat
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qae_studio.files import archives, unzipping
from qae_studio.files.discover import find_sources, unread_files
from qae_studio.files.meshes import read_shape
from qae_studio.files.places import stable_path
from qae_studio.modalities import find_inputs
from tests.files.meshes.helpers import ASKEW, assert_refused, png, save, write_copy

OBJ = "v 0 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def found(*paths):
    return [source.relative.as_posix() for source in find_sources(paths)]


def test_a_download_from_an_asset_store(tmp_path):
    files = {
        "Chair/": "",
        "Chair\\models\\chair.obj": f"mtllib chair.mtl\nusemtl oak\n{OBJ}",
        "Chair/models/chair.mtl": "newmtl oak\nmap_Kd ../textures/oak.png\n",
        "Chair/textures.zip": zipped({"oak.png": png()}),
        "Chair/more.ZIP": zipped({"stool.obj": OBJ}),
        "Chair/chair.blend": "",
        "__MACOSX/Chair/models/._chair.obj": "\0\5\26\7",
    }
    archive = save(tmp_path / "library/seats/pack.zip", zipped(files))
    members = ["pack/Chair/models/chair.obj", "pack/Chair/more/stool.obj"]
    assert found(archive) == members
    assert found(tmp_path / "library", archive) == [f"seats/{name}" for name in members]
    assert list(unread_files([tmp_path / "library"])) == [archive / "Chair/chair.blend"]

    chair = find_sources([archive])[0]
    options = {"target": chair.relative, "gather": chair.gather}
    _, copy = write_copy(chair.path, ASKEW, tmp_path / "out", **options)
    assert not copy.notes and (tmp_path / "out/pack/Chair/textures/oak.png").read_bytes() == png()
    assert os.listdir(archive.parent) == ["pack.zip"]  # noqa: PTH208


def test_a_member_is_found_again_after_the_cache_is_cleared(tmp_path, cache):
    archive = save(tmp_path / "pack.zip", zipped({"a/b.obj": OBJ}))
    (source,) = find_sources([archive])
    stored = stable_path(source.path)
    assert stored == archive / "a/b.obj"
    shutil.rmtree(cache)
    assert archives.usable_path(stored) == source.path and source.path.read_text() == OBJ
    assert [each.path for each in find_sources([stored])] == [source.path]
    assert stable_path(archive) == archives.usable_path(archive) == archive

    archives._used_here.clear()
    source.path.unlink()
    assert archives.usable_path(stored).read_text() == OBJ
    save(archive, zipped({"a/b.obj": OBJ * 2}))
    assert archives.usable_path(stored).read_text() == OBJ * 2


def test_equal_archives_and_one_that_was_unpacked_beside_itself(tmp_path):
    for name in ("a.zip", "b.zip"):
        save(tmp_path / "in" / name, zipped({"x.obj": OBJ}))
    save(tmp_path / "in/b/x.obj", OBJ)
    assert found(tmp_path / "in") == ["a/x.obj", "b/x.obj", "b-zip/x.obj"]


def test_an_archive_of_something_else_is_left_packed(tmp_path, cache):
    save(tmp_path / "in/photos.zip", zipped({"a.png": png()}))
    assert found(tmp_path / "in") == [] and not cache.exists()
    assert [each.relative for each in find_inputs([tmp_path / "in"])] == [Path("photos/a.png")]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Stühle/Küchenstuhl", "utf-8"),
        ("Stühle/Küchenstuhl", "cp437"),
        ("Мебель/Кухонный стул", "cp866"),
        ("家具模型/实木椅子", "gbk"),
        ("가구/나무 의자", "cp949"),
    ],
)
def test_names_in_an_unmarked_encoding(tmp_path, name, encoding):
    raw = name.encode(encoding)
    data = zipped({"x" * len(raw) + ".obj": OBJ}).replace(b"x" * len(raw), raw)
    assert found(save(tmp_path / "a.zip", data)) == [f"a/{name}.obj"]


def test_names_in_an_unknown_encoding_still_find_one_another(tmp_path):
    raw = "木目".encode("cp932")
    files = {"a.obj": b"mtllib " + raw + b".mtl\n" + OBJ.encode(), "xxxx.mtl": "newmtl a\n"}
    (source,) = find_sources([save(tmp_path / "a.zip", zipped(files).replace(b"xxxx", raw))])
    _, copy = write_copy(source.path, ASKEW, tmp_path / "out")
    assert len(copy.companions) == 1 and not copy.notes


def test_awkward_names_all_land_inside(tmp_path):
    names = {
        "../../up.obj": "up.obj",
        "/etc/root.obj": "etc/root.obj",
        "C:\\models\\drive.obj": "models/drive.obj",
        "Case/a.obj": "Case/a.obj",
        "case/A.obj": "Case/A-2.obj",
        "up.obj/inside.obj": "up-2.obj/inside.obj",
        "what?/nul.obj": "what_/_nul.obj",
        "x" * 300 + ".obj": "x" * 200 + ".obj",
    }
    archive = save(tmp_path / "a.zip", zipped(dict.fromkeys(names, OBJ)))
    assert sorted(found(archive)) == sorted(f"a/{name}" for name in names.values())


@settings(max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from([*"/\\.:aA ", "..", "é", "e\u0301"])).map("".join)))
def test_no_name_leads_out_or_replaces_another(tmp_path_factory, names):
    root, stream = tmp_path_factory.mktemp("names"), io.BytesIO()
    names = [name for name in names if name and not name.endswith(("/", "\\"))]
    with zipfile.ZipFile(stream, "w") as archive, warnings.catch_warnings(action="ignore"):
        for index, name in enumerate(names):
            archive.writestr(name, str(index))
    unzipping.Unpacker(root / "a/b/c").unpack(save(root / "a.zip", stream.getvalue()))
    files = [file for file in root.rglob("*") if file.is_file() and file.name != "a.zip"]
    assert all(file.is_relative_to(root / "a/b/c") for file in files)
    assert sorted(int(file.read_text()) for file in files) == list(range(len(names)))


def test_bad_members_fail_alone(tmp_path):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in ("good.obj", "locked.obj", "link.obj", "inner.zip"):
            archive.writestr(name, OBJ)
        archive.writestr("torn.obj", "whole")
        archive.writestr("odd.obj", OBJ, zipfile.ZIP_BZIP2)
        archive.getinfo("locked.obj").flag_bits |= 1
        archive.getinfo("link.obj").external_attr = stat.S_IFLNK << 16
    path = save(tmp_path / "a.zip", stream.getvalue().replace(b"whole", b"wholf"))
    assert found(path) == ["a/good.obj", "a.zip"]
    assert len(read_shape(find_sources([path])[0].path).faces) == 1
    causes = ["locked.obj is encrypted", "link.obj is a link", "torn.obj is damaged", "odd.obj is"]
    assert_refused(path, ".*".join([*causes, "inner.zip: not a zip"]))


def test_a_download_that_was_cut_short_fails_alone(tmp_path):
    path = save(tmp_path / "in/a.zip", zipped({"a.obj": OBJ})[:-30])
    save(tmp_path / "in/b.obj", OBJ)
    assert found(tmp_path / "in") == ["a.zip", "b.obj"] and not unread_files([tmp_path / "in"])
    assert_refused(path, "damaged or cut short")


@settings(max_examples=100, deadline=None)
@given(st.integers(0, 2**32 - 1))
def test_damage_never_stops_a_search(tmp_path_factory, seed):
    random, stream = np.random.default_rng(seed), io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.obj"), OBJ, zipfile.ZIP_DEFLATED)
    data = bytearray(stream.getvalue())
    data[random.integers(len(data))] = random.integers(256)
    path = save(tmp_path_factory.mktemp("damage") / "a.zip", data)
    for source in find_sources([path]):
        assert source.path == path or source.path.read_text() == OBJ


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_MEMBERS", 3, "limit of 3 files"),
        ("MAX_BYTES", 100, "limit of 100 bytes"),
        ("MAX_NESTING", 1, "limit of 1 archives"),
    ],
)
def test_limits_count_inner_archives(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(unzipping, limit, value)
    files = {"a.obj": OBJ, "b.zip": zipped({"c.obj": OBJ, "d.obj": OBJ})}
    path = save(tmp_path / "a.zip", zipped(files))
    assert found(path)[-1] == "a.zip" and "a/b/c.obj" not in found(path)
    assert_refused(path, cause)


def test_a_member_that_declares_less_than_it_holds_is_not_written(tmp_path, cache):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.obj", bytes(1 << 20))
        archive.getinfo("a.obj").file_size = 10
    assert_refused(save(tmp_path / "a.zip", stream.getvalue()), "a.obj is damaged")
    assert not list(cache.rglob("*.obj"))


def test_the_cache_is_bounded_and_keeps_what_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_BYTES", 2 * len(OBJ))
    paths = [save(tmp_path / f"{name}.zip", zipped({"x.obj": OBJ})) for name in "abc"]
    old, recent = (archives.unpacked(path).folder for path in paths[:2])
    assert_refused(paths[2], "the archives in use unpack to more than")
    archives._used_here.clear()
    os.utime(old.parent, (0, 0))
    assert found(paths[2]) == ["c/x.obj"]
    assert recent.exists() and not old.exists()
