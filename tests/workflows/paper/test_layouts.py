import pytest

from qae_studio.errors import UsageError
from qae_studio.geometry.frames import Frame
from qae_studio.workflows.paper.layouts import MODELNET, SHAPENET, choose, find_sets


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def files_of(found):
    return [path for split in found.splits.values() for path in split.values()]


def test_given_splits_are_kept_and_other_folders_are_not_entered(tmp_path):
    for split in ("train", "val", "test"):
        touch(tmp_path, f"shapenet32/chair/{split}/{split}.binvox", f"shapenet32/car/{split}/a.obj")
        touch(tmp_path, *(f"modelnet/{c}/{split}/{split}.off" for c in ("chair", "car", "sofa")))
    touch(tmp_path, "makers/airplane/a.obj")
    sets = find_sets([tmp_path])

    assert choose(sets, "chair", meshes_only=False).source == SHAPENET
    assert choose(sets, "car", meshes_only=False).source == MODELNET
    assert choose(sets, "airplane", meshes_only=False) is None
    flat = choose(sets, "chair", meshes_only=True)
    assert (flat.source, flat.frame, flat.remarks) == (MODELNET, None, ())
    assert {split: list(names) for split, names in flat.splits.items()} == {
        split: [f"{split}.off"] for split in ("train", "val", "test")
    }


def test_stock_modelnet_is_z_up_and_gives_validation_out_of_train(tmp_path):
    inner = tmp_path / "ModelNet40" / "ModelNet40"
    touch(inner, *(f"Car/Train/car_{n}.off" for n in range(950)), "Car/Test/car_950.off")
    [found] = find_sets([tmp_path])

    assert found.frame == Frame.with_up("+Z")
    assert "yaw" in found.remarks[0]
    assert list(found.splits["test"]) == ["car_950.off"]
    assert len(found.splits["val"]) == pytest.approx(150, abs=30)
    assert len(set(files_of(found))) == len(files_of(found)) == 951
    assert find_sets([inner / "Car"]) == [found]


@pytest.mark.parametrize(
    ("taken", "others", "front"),
    [
        ("model.obj", ["model.mtl", "model.binvox", "images/a.png"], "+X"),
        ("models/model_normalized.obj", ["models/model_normalized.solid.binvox"], "-Z"),
        ("model.binvox", [], "+X"),
    ],
)
def test_a_shapenet_folder_is_one_model(tmp_path, taken, others, front):
    touch(tmp_path / "02691156", *(f"{n}/{file}" for n in range(300) for file in (taken, *others)))
    [found] = find_sets([tmp_path])

    assert (found.category, found.source, found.frame) == ("airplane", SHAPENET, Frame("+Y", front))
    assert sorted(files_of(found)) == sorted(tmp_path / f"02691156/{n}/{taken}" for n in range(300))
    shares = [len(split) / 300 for split in found.splits.values()]
    assert shares == pytest.approx([0.8, 0.15, 0.05], abs=0.04)
    assert (choose([found], "airplane", meshes_only=True) is None) == taken.endswith("binvox")


def test_a_shape_keeps_its_split_when_others_are_added(tmp_path):
    touch(tmp_path, *(f"chairs/{n}.obj" for n in range(60)))
    [before] = find_sets([tmp_path / "chairs"])
    touch(tmp_path, *(f"chairs/new {n}.obj" for n in range(60)))
    [after] = find_sets([tmp_path / "chairs"])
    assert all(set(before.splits[split]) < set(after.splits[split]) for split in ("train", "val"))


def test_a_model_without_its_mesh_does_not_fall_back_on_a_grid_in_other_axes(tmp_path):
    touch(tmp_path / "03001627", "a/model.obj", "b/model.obj", "c/model.binvox")
    assert {path.name for path in files_of(*find_sets([tmp_path]))} == {"model.obj"}


def test_a_folder_of_no_known_category_is_refused(tmp_path):
    touch(tmp_path, "sofa/train/a.off")
    with pytest.raises(UsageError, match="chair, car or airplane"):
        find_sets([tmp_path])
