import json
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files import shape_cache
from qae_studio.files.shape_cache import ShapeCache, cache_file, read_entry


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))


def let_rest():
    time.sleep(0.025)


def files(folder, count, size=8):
    paths = [folder / f"{number}.stl" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(np.random.default_rng(number).bytes(size))
    let_rest()
    return paths


def store(*paths, read=Path.read_bytes):
    with closing(ShapeCache("recipe")) as cache:
        for path in paths:
            cache.put(path, read_entry(path, read))


def kept(*paths, recipe="recipe"):
    with closing(ShapeCache(recipe)) as cache:
        return cache.get(paths)


def contents(*paths):
    return [path.read_bytes() for path in paths]


def test_an_entry_belongs_to_one_file_and_one_recipe(tmp_path, monkeypatch):
    first, second = files(tmp_path, 2)
    store(first)
    assert kept(first, second, tmp_path / "absent.stl") == [first.read_bytes(), None, None]
    assert kept(first, recipe="another") == [None]
    monkeypatch.chdir(tmp_path)
    assert kept(Path(first.name)) == contents(first)


@pytest.mark.skipif(os.name == "nt", reason="Windows gives no time of a file's last change")
def test_a_change_that_keeps_the_size_and_the_date_is_noticed(tmp_path):
    (path,) = files(tmp_path, 1)
    store(path)
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert kept(path) == [None]


def test_a_file_that_changes_while_it_is_read_is_not_kept(tmp_path):
    def overtaken(path):
        old = path.read_bytes()
        path.write_bytes(b"new")
        return old

    (path,) = files(tmp_path, 1)
    store(path, read=overtaken)
    assert kept(path) == [None]


@pytest.mark.parametrize("changed", ["textures/a b.bin", "a b.bin"])
def test_a_changed_buffer_or_a_nearer_one_is_noticed(tmp_path, changed):
    model = tmp_path / "a.gltf"
    buffers = [{"uri": "a%20b.bin"}, {"uri": "data:;base64,AA"}]
    model.write_text(json.dumps({"asset": {"version": "2.0"}, "buffers": buffers}))
    (tmp_path / "textures").mkdir()
    (tmp_path / "textures/a b.bin").write_bytes(b"old")
    let_rest()
    store(model)
    assert kept(model) == contents(model)
    (tmp_path / changed).write_bytes(b"new")
    assert kept(model) == [None]


def test_a_made_shape_is_made_once():
    for offered in (b"first", b"second"):
        with closing(ShapeCache("recipe")) as cache:
            assert cache.made("heap", offered.strip) == b"first"


def test_what_was_read_is_saved_without_waiting_for_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(shape_cache, "_SAVE_SECONDS", -1)
    (path,) = files(tmp_path, 1)
    ShapeCache("recipe").put(path, read_entry(path, Path.read_bytes))
    assert kept(path) == contents(path)


def test_several_writers_lose_nothing(tmp_path):
    paths = files(tmp_path, 24)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(store, paths))
    assert kept(*paths) == contents(*paths)


def test_the_longest_unused_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(shape_cache, "MOST_BYTES", 300_000)
    paths = files(tmp_path, 40, size=10_000)
    store(*paths[:20])
    with closing(sqlite3.connect(cache_file())) as database, database:
        database.execute("UPDATE shapes SET used = used - 86400")
    kept(paths[0])
    for path in paths[20:]:
        store(path)
    assert kept(paths[0], paths[1], paths[-1]) == [*contents(paths[0]), None, *contents(paths[-1])]
    assert cache_file().stat().st_size < 320_000


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_gives_nothing_wrong_and_recovers(tmp_path, seed):
    paths = files(tmp_path, 20, size=1000)
    store(*paths)
    data, random = np.fromfile(cache_file(), np.uint8), np.random.default_rng(seed)
    start = random.integers(len(data)) if seed else 0
    if seed % 4 == 3:
        data = data[:start]
    else:
        data[start : start + 3000] ^= 0x55
    data.tofile(cache_file())

    assert all(a in (None, b) for a, b in zip(kept(*paths), contents(*paths), strict=True))
    store(*paths)  # may be the first to meet the damage
    store(*paths)
    assert kept(*paths) == contents(*paths)


@pytest.mark.parametrize("trouble", ["query_only = 1", "max_page_count = 1"])
def test_a_read_only_or_full_cache_still_gives_what_it_has(tmp_path, monkeypatch, trouble):
    old, new = files(tmp_path, 2, size=10_000)
    store(old)
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda *a, **k: connect(*a, **k).execute(f"PRAGMA {trouble}").connection
    )
    store(new)
    assert kept(old, new) == [*contents(old), None]


def test_a_folder_that_cannot_be_made_or_a_held_lock_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setattr(shape_cache, "_WAIT_SECONDS", 0.01)
    (path,) = files(tmp_path, 1)
    store(path)
    with closing(sqlite3.connect(cache_file())) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        store(path)
        assert kept(path) == [None]
    assert kept(path) == contents(path)

    monkeypatch.setenv("QAE_STUDIO_CACHE", str(path / "below a file"))
    store(path)
    assert kept(path) == [None]
