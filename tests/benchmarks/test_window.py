import time

from benchmarks import window
from tests.benchmarks.pages import number


def test_a_stall_among_events_is_the_longest_gap(qtbot):
    figures = []
    with window._longest_gap(figures, "stalling"):
        qtbot.wait(20)
        time.sleep(0.2)
        qtbot.wait(20)
    ((title, measured),) = figures
    assert title == "Longest gap: stalling" and number(measured) >= 190
