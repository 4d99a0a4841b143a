import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from benchmarks import align, cases, objects, scenes, without_modelnet
from benchmarks.rivals import Rivals
from qae_studio.geometry.generated import generate
from qae_studio.geometry.generated.primitives import box
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import simplify
from tests.benchmarks.pages import number, tables

CHAIRS = [cases.Case(str(n), "chair", generate("chair", cases.UNSEEN_SEEDS + n)) for n in range(2)]


def turn(axis, degrees):
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def test_a_shape_stands_if_its_up_is_right_or_it_looks_the_same():
    solid = box((0, 1), (0, 2), (0, 3))
    brick = cases.Case("brick", "", Shape(solid.vertices, solid.faces))
    landings = turn("y", 90), turn("x", 8), turn("x", 180), turn("x", 90), turn("x", 20)
    assert [CHAIRS[0].stands(each) for each in landings] == [True, True, False, False, False]
    assert [brick.stands(each) for each in landings] == [True, True, True, False, False]


def test_each_methods_misses_are_counted(model):
    """The rivals have seen these very chairs, so the nearest of them must be right."""
    rivals = {"chair": Rivals(simplify(case.upright) for case in CHAIRS)}
    outcomes = align._compare(model, CHAIRS, rivals, any_rotation=False)
    outcomes["one faces aside"] = list(map(cases.Outcome, CHAIRS, (np.eye(3), turn("y", 90))))
    (wrong,) = tables(align._by_category(outcomes, model.categories))
    assert wrong["one faces aside"] == {"chair (2)": "1", "all (2)": "1 (50.0%)"}
    assert wrong[align.OURS]["all (2)"] == wrong["nearest training shape"]["all (2)"] == "0 (0.0%)"
    assert "wrong among those: 0 (0.0%)" in align._trust(outcomes[align.OURS])


def test_upright_objects_are_scored_beside_leaving_them_alone(model, tmp_path, monkeypatch):
    chair = CHAIRS[0].upright
    for place in ("objects/train/us", "objects/test/us", "modelnet/chair/test"):
        (tmp_path / place).mkdir(parents=True)
        trimesh.Trimesh(chair.vertices, chair.faces).export(tmp_path / place / "a.off")
    monkeypatch.setattr(objects, "_BOXY", ("chair",))
    monkeypatch.setattr(scenes, "SCENES", {"on a floor": scenes.on_a_floor})
    folders, staged = tables(*objects.run(model, tmp_path, "test", quick=True))
    upright, askew = (
        folders[f"{lie}, in one folder"] for lie in ("upright already", "any rotation")
    )
    assert (number(upright["left alone"]), number(askew["left alone"])) == (100, 0)
    for row in (upright, askew, staged["chairs on a floor"]):
        assert row["right"] == "1 (100.0%)"


def test_the_orienter_without_modelnet_is_scored_beside_the_default(model, tmp_path, monkeypatch):
    lying = cases.Case("said to stand", "chair", CHAIRS[1].upright.moved(turn("x", 90)))
    monkeypatch.setattr(without_modelnet, "modelnet", lambda *_: [])
    (rows,) = tables(*without_modelnet.run(model, tmp_path, [CHAIRS[0], lying], quick=True))
    assert rows["makers (2), upright"] == {"default": "50.0%", "without-modelnet": "50.0%"}
