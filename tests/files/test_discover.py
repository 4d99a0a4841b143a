import errno
import os
import sys

import pytest

from qae_studio.errors import FileError, UsageError
from qae_studio.files.discover import find_sources, real_files, require_sources
from qae_studio.files.meshes import read_shape


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(*paths, **options):
    return [source.relative.as_posix() for source in find_sources(paths, **options)]


def test_finds_shapes_in_any_case_and_skips_what_systems_leave(tmp_path):
    touch(tmp_path, "b.STL", "a/c.obj", "a/c.mtl", "a/._c.obj", ".git/x.obj", "__MACOSX/y.obj")
    touch(tmp_path, "folder.obj/d.ply", "out/e.obj")
    assert found(tmp_path, exclude=[tmp_path / "out"]) == ["a/c.obj", "b.STL", "folder.obj/d.ply"]


def test_a_named_file_is_always_listed_and_each_file_once(tmp_path):
    touch(tmp_path, "a/c.obj", "notes.txt")
    paths = tmp_path / "notes.txt", tmp_path, tmp_path / "a", tmp_path / "a/../a/c.obj"
    assert found(*paths) == ["notes.txt", "a/c.obj"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_are_followed_but_never_round_or_upward(tmp_path):
    touch(tmp_path, "in/z/a.obj", "elsewhere/b.obj", "above.obj")
    links = {"alias": "z", "z/loop": "..", "up": "..", "self": "self", "more": "../elsewhere"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    assert found(tmp_path / "in") == ["more/b.obj", "z/a.obj"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_every_way_to_a_file_is_one_real_file(tmp_path):
    touch(tmp_path, "in/a.obj", "in/b.obj")
    (tmp_path / "alias").symlink_to("in")
    (tmp_path / "link.obj").symlink_to("alias/a.obj")
    ways = "in/a.obj", "alias/a.obj", "link.obj", "in/../in/a.obj", "in/b.obj"
    real = real_files(tmp_path / way for way in ways)
    assert list(real) == [str(tmp_path.resolve() / "in" / name) for name in ("a.obj", "b.obj")]


def test_a_folder_that_cannot_be_searched_fails_with_that_cause(tmp_path, monkeypatch):
    touch(tmp_path, "closed/a.obj")
    scandir = os.scandir

    def refusing(path):  # permissions would not hold back an administrator
        if path == tmp_path / "closed":
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    (source,) = find_sources([tmp_path])
    with pytest.raises(FileError, match="closed: the folder cannot be searched: Permission denied"):
        read_shape(source.path)


def test_nothing_there_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="absent: there is no such"):
        find_sources([tmp_path / "absent"])
    with pytest.raises(UsageError, match=r"no shapes found.*\.obj"):
        require_sources([tmp_path])
