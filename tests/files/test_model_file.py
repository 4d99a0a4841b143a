import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from qae_studio.bundled import DEFAULT_MODEL, FINE_DECODERS, OPEN_ORIENTER, ORIENTER, TRAINED
from qae_studio.errors import FileError
from qae_studio.files.model_file import load_model, save_model
from qae_studio.files.orienter_file import load_orienter
from qae_studio.geometry.generated import generate
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.models import open_model
from qae_studio.inference.teach import portrait_of, teach


def edited(path, change):
    with safe_open(DEFAULT_MODEL, "pt") as stored:
        description = json.loads(stored.metadata()["qae_studio_model"])
    tensors = load_file(DEFAULT_MODEL)
    change(description, tensors)
    save_file(tensors, path, {"qae_studio_model": json.dumps(description)})


def test_a_saved_model_comes_back_whole(model, tmp_path):
    chair = portrait_of(Survey(generate("chair", 0), model.resolution), np.eye(3), model.resolution)
    taught = teach(model, [chair], [None])
    taught = replace(taught, marks=taught.lessons, frames=(0.5, 0.5, *[0.0] * 22), proven=0.95)
    save_model(taught, tmp_path / "mine.safetensors")
    again = open_model(tmp_path / "mine.safetensors", "cpu")
    assert again.fingerprint == taught.fingerprint != model.fingerprint
    assert (again.kinds, again.settings, again.history) == (
        model.kinds,
        model.settings,
        model.history,
    )
    assert again.categories[-1] == "taught"
    grids = voxelise(generate("chair", 0), model.resolution)[None]
    assert np.array_equal(again.reconstruct(grids), model.reconstruct(grids))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such model"),
        (lambda path: torch.save({"a": torch.ones(3)}, path), "not a model"),
        (lambda path: path.write_bytes(DEFAULT_MODEL.read_bytes()[:50_000]), "cut short"),
        (lambda path: save_file({"a": torch.ones(3)}, path), "not a QAE Studio model"),
        (lambda path: edited(path, lambda d, t: d.update(format=99)), "update QAE Studio"),
        (lambda path: edited(path, lambda d, t: t.popitem()), "damaged"),
        (lambda path: edited(path, lambda d, t: t["to_code.bias"].fill_(np.nan)), "not numbers"),
        (
            lambda path: edited(path, lambda d, t: d["architecture"].update(view_size=10**9)),
            "layers",
        ),
    ],
)
def test_a_bad_model_file_is_refused_by_name(tmp_path, write, cause):
    write(tmp_path / "bad.safetensors")
    with pytest.raises(FileError, match=rf"bad\.safetensors.*{cause}"):
        open_model(tmp_path / "bad.safetensors")


def test_the_shipped_weights_are_small_and_state_their_terms():
    files = list(TRAINED.glob("*.safetensors"))
    assert 0 < sum(file.stat().st_size for file in files) < 22e6
    for file in set(files) - set(FINE_DECODERS):
        load = load_orienter if file in (ORIENTER, OPEN_ORIENTER) else load_model
        terms = load(file, torch.device("cpu")).terms
        assert terms and ("ModelNet" in terms) == (file != OPEN_ORIENTER)
