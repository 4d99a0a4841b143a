from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qae_studio.bundled import OPEN_ORIENTER
from qae_studio.errors import FileError, UsageError
from qae_studio.files.model_file import save_model
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.inference.models import open_model
from qae_studio.inference.posing import find_pose


@pytest.fixture(scope="module")
def free():
    return open_model(Path("without-modelnet"), "cpu")


@pytest.mark.parametrize("category", [None, "chair"])
def test_a_chair_is_posed_with_the_autoencoder_taken_away(free, category):
    chair = generate("chair", 3).moved(ROTATIONS[7])
    pose = find_pose(replace(free, network=_Sizes(free)), chair, category=category)
    assert np.allclose(pose.rotation @ ROTATIONS[7], np.eye(3))
    assert "ModelNet" not in free.orienter.terms


class _Sizes:
    """A network with no weights to run."""

    def __init__(self, model):
        self.architecture = model.network.architecture


def test_the_papers_rule_is_refused(free):
    with pytest.raises(UsageError, match="trained on ModelNet"):
        find_pose(free, generate("chair", 3), rule="reconstruction")


def test_a_project_from_another_installation_finds_it(free, model, tmp_path):
    for path in (OPEN_ORIENTER, tmp_path / "gone" / OPEN_ORIENTER.name):
        assert open_model(path, "cpu").fingerprint == free.fingerprint != model.fingerprint


def test_a_users_file_of_that_name_is_not_passed_over(tmp_path):
    (tmp_path / OPEN_ORIENTER.name).write_bytes(b"mine")
    with pytest.raises(FileError):
        open_model(tmp_path / OPEN_ORIENTER.name, "cpu")


def test_saved_corrections_go_on_without_it(free, tmp_path):
    save_model(free, tmp_path / "corrected.safetensors")
    assert open_model(tmp_path / "corrected.safetensors", "cpu").orienter is free.orienter
