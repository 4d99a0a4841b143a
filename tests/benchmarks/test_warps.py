import numpy as np
import pytest
import trimesh

from benchmarks import warps, warps_morphs
from qae_studio.geometry.shape import Shape


def boxes(*centres):
    mesh = trimesh.util.concatenate(
        [trimesh.creation.box((0.3,) * 3).apply_translation(centre) for centre in centres]
    )
    return warps_morphs.Outside(Shape(np.asarray(mesh.vertices), np.asarray(mesh.faces)))


def test_a_loose_piece_lowers_both_measures_of_a_morph():
    one, two = boxes((-0.3, 0, 0)), boxes((-0.3, 0, 0), (0.3, 0, 0))
    assert (one.largest_piece(), one.f_score(one)) == (1, 1)
    assert two.largest_piece() == pytest.approx(1 / 2, abs=0.03)
    assert two.f_score(one) == pytest.approx(2 / 3, abs=0.03)


def test_a_quick_run_puts_each_figure_beside_its_rivals(monkeypatch):
    monkeypatch.setattr(warps_morphs, "STEPS", 3)
    lines = "\n".join(warps.run(None, True, "cpu")).splitlines()

    def figures(name):
        cells = next(line for line in lines if name in line).split("|")[2:-1]
        return [float(cell.strip(" %")) for cell in cells]

    assert min(figures("as Match")[0], figures("through the")[0]) > figures("the boxes")[0]
    assert figures("a QAE's reconstruction")[0] > figures("the boxes")[0]
    morph, decoder = figures("at the ends")
    assert morph == 100 > decoder
