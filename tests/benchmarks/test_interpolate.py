import pytest

from benchmarks import interpolate
from qae_studio.geometry.generated.primitives import box, join
from qae_studio.geometry.shape import Shape
from tests.benchmarks.pages import number, tables


def test_the_largest_piece_is_found_by_area():
    both = join([box((0, 1), (0, 1), (0, 1)), box((3, 5), (4, 6), (0, 2))])
    assert interpolate.largest_piece(Shape(both.vertices, both.faces)) == pytest.approx((0.8, 4))


def test_chairs_stay_in_one_piece_on_the_floor(monkeypatch):
    monkeypatch.setattr(interpolate, "_STEPS", 3)
    table, decoders = tables(*interpolate.run(None, True, "cpu"))
    whole, standing, plain = map(number, table["generated, 5 pairs"].values())
    assert whole > 90 and standing > 50 and 0 < plain <= 100
    coarse, fine = (number(next(iter(decoders[f"QAE, {n}³"].values()))) for n in (32, 64))
    assert fine > 2 * coarse
