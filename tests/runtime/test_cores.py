import os

import pytest

from qae_studio.runtime import cores


@pytest.mark.parametrize(
    ("quota", "ranks", "expected"),
    [(None, 1, 48), ("max 100000", 4, 12), ("250000 100000", 1, 3), ("200000 100000", 8, 1)],
)
def test_cores_follow_affinity_quota_and_ranks(tmp_path, monkeypatch, quota, ranks, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(48)), raising=False)
    monkeypatch.setattr(cores, "_CONTAINER_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(f"{quota}\n")
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "test")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(ranks))
    assert cores.usable_cores() == expected
