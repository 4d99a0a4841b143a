import numpy as np
import pytest

from benchmarks import match
from qae_studio.workflows.match.batch import open_matching_model
from tests.benchmarks.pages import number, tables


@pytest.fixture(scope="module")
def models():
    return [open_matching_model(None, paper, "cpu") for paper in (False, True)]


def test_between_a_chair_and_itself_no_method_errs(models):
    errors = match.errors(match.generated_chairs([match.FIRST_SEED] * 2), *models)
    assert all(np.median(each) < 0.5 for each in errors.values() if len(each))


def test_the_figures_beside_their_rivals(models, monkeypatch):
    monkeypatch.setattr(match, "_DRAGGED_SHAPES", 2)
    chairs = match.generated_chairs(range(match.FIRST_SEED, match.FIRST_SEED + 5))
    errors = match.errors(chairs, *models)
    accuracy, speed = tables(match._accuracy(errors), match._speed(chairs, models[0]))
    ours, boxes, copied = (
        number(accuracy[name]["median"])
        for name in (match._SHIPPED, match._BOXES, "coordinates copied")
    )
    gaps = np.linalg.norm(chairs.places[:, None] - chairs.places, axis=-1)[~np.eye(5, dtype=bool)]
    assert copied == pytest.approx(np.nanmedian(gaps), abs=0.01)
    assert 0 < ours < boxes < copied
    assert number(accuracy[match._SHIPPED]["median ÷ the boxes'"]) == pytest.approx(
        ours / boxes, abs=0.02
    )
    assert [number(row["measured"]) > 0 for row in speed.values()] == [True, True]
