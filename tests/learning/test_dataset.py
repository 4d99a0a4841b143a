import tracemalloc

import numpy as np
import torch

from qae_studio.geometry.packing import pack
from qae_studio.learning import dataset
from qae_studio.learning.dataset import Dataset, Example


def dataset_of(arrays, **facts):
    return Dataset([Example(pack(array), **facts) for array in arrays], 16, torch.device("cpu"))


def shells(*sizes):
    return [np.random.default_rng(n).integers(32, size=(3, n), dtype=np.uint8) for n in sizes]


def test_shells_are_padded_with_their_first_cell():
    short, middling, long = shells(2, 4, 9)
    data = dataset_of([short, middling, long])
    assert data.longest == 9
    assert (data.stacked(np.array([1, 0])) == [middling, short[:, [0, 1, 0, 0]]]).all()
    assert (data.stacked(np.array([0]), 5) == short[:, [0, 1, 0, 0, 0]]).all()


def test_only_so_many_shapes_stay_unpacked(monkeypatch):
    monkeypatch.setattr(dataset, "_UNPACKED_BYTES", 100_000)
    arrays = shells(*range(10_000, 10_040))
    data = dataset_of(arrays)
    tracemalloc.start()
    same = [(data.stacked(np.array([n % 40])) == arrays[n % 40]).all() for n in range(80)]
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert all(same)
    assert 50_000 < kept < 150_000


def test_the_fingerprint_follows_the_shapes_their_order_and_their_marks():
    a, b, c = shells(5, 6, 7)
    sets = dataset_of([a, b]), dataset_of([b, a]), dataset_of([a, c])
    prints = {data.fingerprint for data in (*sets, dataset_of([a, b], aligned=True))}
    assert len(prints) == 4
    assert dataset_of([a, b]).fingerprint in prints
