import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qae_studio.geometry.generated import generate
from qae_studio.geometry.planar import turn_depth
from qae_studio.inference.models import open_model
from qae_studio.modalities import (
    DEPTH,
    MASK,
    MESH,
    MODALITIES,
    find_inputs,
    modality_for,
    modality_of,
)
from tests.cli.batch_runs import run
from tests.depth_images import iou, upright, write_depth
from tests.modalities.arrays import ArrayModality


@pytest.fixture
def arrays():
    MODALITIES.append(ArrayModality())
    yield MODALITIES[-1]
    MODALITIES.pop()


def test_a_new_modality_is_one_file_and_one_row_of_the_table(arrays, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, degrees in ((5000, 90), (5001, -50)):
        arrays.save(Path(f"in/{seed}.npy"), turn_depth(upright(seed), degrees))

    assert run("align", "in", "--out", "out", "--sheet").code == 0
    assert all(iou(np.load(f"out/{seed}.npy"), upright(seed)) > 0.8 for seed in (5000, 5001))
    assert Path("out/contact-sheet.png").exists()

    copies = "out/5000.npy", "out/5001.npy"
    assert json.loads(run("evaluate", *copies, "--json").out)["alignment_error"] == 0

    assert run("interpolate", "in/5000.npy", "in/5001.npy", "--out", "way", "--steps", 2).code == 0
    assert iou(np.load("way/001.npy") > 0.3, upright(5001)) > 0.6

    trained = run(
        "train", "in", "--representation", "depth", "--steps", 1, "--out", "m.safetensors"
    )
    assert trained.code == 0 and open_model(Path("m.safetensors"), "cpu", "depth")


def test_files_and_models_find_their_modality():
    image, mesh, other = Path("a.PNG"), Path("b.obj"), Path("c.txt")
    assert modality_of([image, other]) is DEPTH
    assert modality_of([image, mesh]) is modality_of([other]) is MESH
    assert (modality_for("depth", [mesh]), modality_for("mask", [image])) == (DEPTH, MASK)


@pytest.mark.parametrize("modality", MODALITIES)
def test_what_is_saved_is_read_and_drawn_as_it_was(modality, tmp_path):
    sample, path = modality.of_mesh(generate("chair", 0)), tmp_path / f"a{modality.saved_as}"
    modality.save(path, sample)
    assert modality.owns(path)
    before, after = (modality.draw(each, 48)[..., 3] for each in (sample, modality.read(path)))
    assert iou(before, after) > 0.95


def test_the_table_is_light_enough_for_reader_processes_and_the_first_window():
    code = "import sys, qae_studio.modalities; sys.exit(len({'scipy', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_broken_archive_does_not_hide_the_images_beside_it(tmp_path):
    image = write_depth(tmp_path / "a.png", 0)
    (tmp_path / "b.zip").write_text("no")
    files = [source.path for source in find_inputs([tmp_path])]
    assert image in files and modality_of(files) is DEPTH
