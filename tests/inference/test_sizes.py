import pytest

from qae_studio.inference.sizes import Guess, Sized, guess_units

ROOM = [Sized("room", side, None, kind) for side, kind in ((1.18, "chair"), (2, None), (0.3, None))]


@pytest.mark.parametrize(
    ("stray", "unit"),
    [
        (Sized("room", 216, None, "bed"), 0.01),
        (Sized("room", 216, None, None), 0.01),
        (Sized("room", 216, 1.0, None), 0.01),
        (Sized("room", 36, None, "chair"), 0.0254),
        (Sized("other", 2160, None, "bed"), 0.001),
        (Sized("other", 1.1, 0.01, None), 1.0),  # metres, in a format that defaults to centimetres
        (Sized("room", 216, 1.0, "bed", is_certain=True), None),
        (Sized("room", 67, None, "airplane"), None),
        (Sized("room", 14, None, None), None),
        (Sized("room", 0.8, 1.0, "car"), None),
        (Sized("room", 12, 0.001, None), None),
        (Sized("town", 90, 1.0, None), None),
    ],
)
def test_only_a_size_that_a_unit_explains_is_flagged(stray, unit):
    assert guess_units([stray, *ROOM]) == Guess(1.0, {0: unit} if unit else {})


def test_a_library_all_in_one_unit_is_right_but_its_stray_is_not():
    library = [shape._replace(side=1000 * shape.side) for shape in ROOM * 2]
    assert guess_units(library) == Guess(0.001, {})
    assert guess_units([ROOM[0], *library]) == Guess(0.001, {0: 1.0})


def test_shapes_scaled_to_one_size_are_not_judged_by_their_kinds():
    kinds = ["airplane", "monitor", "car", None] * 2
    assert not guess_units([Sized("set", 510, None, kind) for kind in kinds]).likely
