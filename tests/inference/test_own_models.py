"""Training from what the orienter knows, and what a user's model may call aligned."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cube import INVERSE, PRODUCT, ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.survey import Survey
from qae_studio.inference.models import open_model
from qae_studio.inference.orient.own_models import UNCONFIRMED, UNKNOWN
from qae_studio.inference.posing import find_pose
from qae_studio.inference.teach import portrait_of, teach
from qae_studio.learning.dataset import Category, Dataset, Hint
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.workflows.train import run as train
from qae_studio.workflows.train.hints import Seen
from scripts.objects.others import generate_any
from tests.cabinets import cabinet

TINY = TrainSettings(steps=60, resolution=16, latent_size=16, batch_size=8)
LYING = 12  # not its own inverse, so a mixed-up direction shows
UNSEEN = 4_000_000


def trained(folder, shapes, marked, settings):
    """The notes and the model."""
    paths = [folder / f"{number}.ply" for number in range(len(shapes))]
    for path, shape in zip(paths, shapes, strict=True):
        path.write_bytes(encode_mesh(shape, ".ply"))
    request = train.TrainRequest(paths, folder / "model", paths[:marked], settings, device="cpu")
    (notes,) = [event for event in train.run_training(request) if isinstance(event, train.Notes)]
    return notes, open_model(request.out, "cpu")


def turned(kind, count, first=0):
    return [
        generate_any(kind, seed).moved(ROTATIONS[(first + 7 * seed) % 24]) for seed in range(count)
    ]


def test_with_no_marks_a_model_stands_its_shapes_upright_and_inherits_the_terms(tmp_path, model):
    notes, own = trained(tmp_path, turned("chair", 12, first=5), 0, TINY)
    assert own.terms == notes.terms == model.orienter.terms != "" and not notes.advice
    for kind in ("chair", "table"):
        pose = find_pose(own, generate_any(kind, UNSEEN).moved(ROTATIONS[17]))
        assert (pose.rotation @ ROTATIONS[17])[1, 1] == 1


@pytest.fixture(scope="module")
def lying(tmp_path_factory):
    notes, own = trained(tmp_path_factory.mktemp("lying"), turned("chair", 12, LYING), 1, TINY)
    assert "do not stand upright" in notes.advice[0]
    return own


def test_one_mark_sets_a_frame_that_is_not_the_studios(lying):
    poses = [find_pose(lying, generate("chair", UNSEEN + seed)) for seed in range(4)]
    assert all(np.array_equal(pose.rotation, ROTATIONS[LYING]) for pose in poses)
    assert any(pose.status == "aligned" for pose in poses)


def test_such_a_model_leaves_a_shape_that_it_does_not_know(lying):
    pose = find_pose(replace(lying, least_overlap=1), generate("car", 0).moved(ROTATIONS[9]))
    assert np.array_equal(pose.rotation, np.eye(3))
    assert (pose.status, pose.category, pose.message) == ("unsure", None, UNKNOWN)


def test_a_models_own_certainty_needs_support(model):
    """The shipped autoencoder, as a user's that has just come from a trainer."""
    own, chair = replace(model, is_general=False, orienter=None), generate("chair", UNSEEN)
    assert find_pose(own, chair).status == "aligned"

    at_odds = replace(own, frames=tuple(np.eye(24)[LYING]))
    pose = find_pose(at_odds, chair)
    assert np.array_equal(pose.rotation, np.eye(3))
    assert (pose.status, pose.message) == ("unsure", UNCONFIRMED)

    unconfirmed = replace(own, frames=(1 / 24,) * 24)
    marks = teach(own, [portrait_of(Survey(chair, 32), np.eye(3), 32)], ["chair"]).lessons
    marked = replace(unconfirmed, marks=marks)
    assert find_pose(marked, chair).status == "aligned"
    assert find_pose(marked, generate("car", UNSEEN)).status == "unsure"
    assert find_pose(replace(unconfirmed, proven=0.97), generate("car", UNSEEN)).status == "aligned"


def hinted(model, shapes, turns, told, marked):
    """Each shape's rotation to the common frame, if the orienter's answer lands it in `told`."""
    examples = []
    for index, (shape, turn, landing) in enumerate(zip(shapes, turns, told, strict=True)):
        seen = Seen.of(model.orienter, Survey(shape.moved(ROTATIONS[turn]), 32), 16)
        odds = np.full(24, 1 / 24)
        if landing is not None:
            odds = 0.99 * np.eye(24)[PRODUCT[landing, INVERSE[turn]]] + 0.01 * odds
        hint = Hint(odds, torch.tensor(seen.portraits[0]))
        examples.append(replace(seen.example(odds, index in marked), hint=hint))
    book = Trainer(Dataset(examples, 16, torch.device("cpu")), None, [Category("any")], TINY).poses
    return PRODUCT[book.frames.numpy(), turns].tolist()


def test_shapes_that_the_orienter_is_unsure_of_follow_their_like(model):
    shapes, turns = [cabinet(seed) for seed in range(8)], np.arange(3, 19, 2)
    assert hinted(model, shapes, turns, [0, 0, *[None] * 6], ()) == [0] * 8


def test_a_mark_wins_on_its_own_family_and_leaves_the_others(model):
    shapes = [generate_any(kind, seed) for kind in ("chair", "mug") for seed in range(6)]
    turns = np.array([0, 0, 3, 9, 14, 20, 0, 5, 8, 11, 16, 22])
    assert hinted(model, shapes, turns, [0] * 6 + [LYING] * 6, (0, 1, 6)) == [0] * 12


def test_only_a_sample_of_a_large_set_is_shown_to_the_orienter(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_MOST_HINTED", 3)
    paths = [tmp_path / f"{number}.ply" for number in range(9)]
    for number, path in enumerate(paths):
        path.write_bytes(encode_mesh(generate("chair", number), ".ply") if number % 2 else b"")
    sets = []
    monkeypatch.setattr(train, "train_to_file", lambda trainer, *_: sets.append(trainer.data) or ())
    for listed in (paths, paths[1::2]):  # the window leaves out the unreadable when it resumes
        list(train.run_training(train.TrainRequest(listed, tmp_path / "m", settings=TINY)))
    assert len(sets[0].hints) == 3 and sets[0].hints.keys() == sets[1].hints.keys()
    assert sets[0].fingerprint == sets[1].fingerprint


def test_a_few_boxes_are_too_little_to_learn_from(tmp_path):
    settings = replace(TINY, steps=1, from_scratch=True)
    few, boxes = trained(tmp_path, [cabinet(seed) for seed in range(3)], 0, settings)[0].advice
    assert few.startswith("3 shapes are too few") and "100% of these look the same" in boxes


@pytest.mark.parametrize("stray", [0, LYING])
def test_a_mark_that_contradicts_the_others_is_named(tmp_path, stray):
    chairs = [generate("chair", seed).moved(ROTATIONS[stray * (seed == 2)]) for seed in range(10)]
    advice = " ".join(trained(tmp_path, chairs, 4, replace(TINY, steps=1))[0].advice)
    assert advice.count("stands unlike") == advice.count("2.ply stands unlike") == bool(stray)
