import pytest

from benchmarks import start
from qae_studio.errors import StudioError
from tests.benchmarks.pages import number, tables


def test_align_is_compared_with_the_median_import(monkeypatch):
    times = iter([(2, 1), (3, 4), (50, 50), (3, 4), (2, 1), (1, 1)])
    monkeypatch.setattr(start, "_timed", lambda *_: next(times))
    (table,) = tables(start._align(3, "cpu"))
    assert list(map(number, table["Ratio"].values())) == [1.5, 4]


def test_a_program_that_fails_is_not_timed():
    with pytest.raises(StudioError, match="broken"):
        start._timed("-c", "raise SystemExit('broken')")


def test_the_real_window_shows_the_samples_before_they_stand(monkeypatch, screen):
    monkeypatch.setattr(start, "_CLICKS", {"at once": 0})
    (table,) = tables(start._window(1, "cpu"))
    visible, seen, posed, upright, gap = (number(row["at once"]) for row in table.values())
    assert visible > 0 and 0 < seen < upright and 0 < gap < posed <= upright
