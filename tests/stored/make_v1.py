"""How most of `v1` was written. It runs on version 0.1.0 (commit 8ac0df2), not on this code:

    git archive 8ac0df2 | tar -x -C OLD
    PYTHONPATH=OLD python tests/stored/make_v1.py

The networks are narrowed to keep the files small, and the folder is renamed in them afterwards.
`meshes`, `library.qaeproj` and the dry run's `alignment.json` come from the same version.
"""

import json
import os
import shutil
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import torch
from qae_studio.tasks.bench.paper import records
from qae_studio.tasks.intake import intake_for
from qae_studio.tasks.teach import teach

from qae_studio.cli.app import main
from qae_studio.files import project
from qae_studio.files.landmarks_project import Landmarks, Point
from qae_studio.files.meshes import encode_mesh
from qae_studio.files.model_file import load_model, save_model
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from qae_studio.geometry.voxels import voxelise
from qae_studio.learning import domains
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.session import runs, training
from qae_studio.transforms.splines_settings import PAPER_WARPS

HERE, CPU = Path(__file__).resolve().with_name("v1"), torch.device("cpu")
MESHES = HERE / "meshes"


def trainer_for(settings):
    intake = intake_for(settings)
    chairs = [Example(intake.stored(generate("chair", seed))) for seed in range(3)]
    data, held_out = (Dataset(some, intake.side, CPU) for some in (chairs[:2], chairs[2:]))
    return Trainer(data, held_out, [Category("chair")], settings)


def checkpoint_shapes():
    """A checkpoint does not store its architecture, so that of full size must never change."""
    usual = {f"voxels {side}": TrainSettings(resolution=side) for side in (16, 32, 64)}
    usual |= {name: TrainSettings.usual(name) for name in ("depth", "mask")}
    states = {k: trainer_for(replace(v, warm_start=False)).state() for k, v in usual.items()}
    shapes = {name: {k: v.shape for k, v in state.items()} for name, state in states.items()}
    (HERE / "checkpoint-shapes.json").write_text(json.dumps(shapes))


def narrow(domain):
    usual = domain.architecture

    def architecture(self, categories):
        full = usual(self, categories)
        encoder, decoder = (4,) * len(full.encoder_widths), (1,) * len(full.decoder_widths)
        return replace(full, encoder_widths=encoder, view_size=8, decoder_widths=decoder)

    domain.architecture = architecture


def models():
    small, answers = {"steps": 2, "batch_size": 2, "latent_size": 4, "seed": 7}, {}
    for name, more in {"voxels": {"resolution": 16}, "depth": {}, "mask": {}}.items():
        more = {"warps": PAPER_WARPS} if name == "mask" else more
        trainer = trainer_for(TrainSettings.usual(name, **small, **more))
        list(trainer.run())
        model, path = replace(trainer.finish(), terms="For tests."), HERE / f"{name}.safetensors"
        if name == "voxels":
            grids = [voxelise(generate(kind, 0), 16) for kind in ("chair", "bed")]
            model = teach(model, grids, ["chair", None])
        save_model(model, path)
        model = load_model(path, CPU)
        cells = np.indices((model.resolution,) * model.network.architecture.dimensions)
        wedge = (cells.sum(axis=0) < model.resolution) & (cells[0] < model.resolution / 2)
        code = model.encode(wedge[None])
        answers[name] = {"code": code.tolist(), "decoded": model.decode(code).flat[::97].tolist()}
    (HERE / "answers.json").write_text(json.dumps(answers))


def run(*suffixes):
    """Cancelled after three steps of six, with a file that could not be read."""
    paths = tuple(path for path in sorted(MESHES.iterdir()) if path.suffix in suffixes)
    settings = TrainSettings(steps=6, batch_size=2, resolution=16, latent_size=4, seed=3)
    plan = runs.Plan("Möbel", (*paths, HERE / "parts/empty.stl"), paths[1:2], settings, "seat")
    started, training._REPORT_SECONDS = runs.create_run(plan), -1
    with closing(training._train(started, runs.Trace())) as reports:
        report = next(r for r in reports if (r.stage, r.done) == ("training", 3))
    runs.save_run(replace(started, state="cancelled", unreadable=report.unreadable))


def commands():
    Path("parts").mkdir()
    Path("parts/empty.stl").touch()
    Path("parts/oak.mtl").write_text("newmtl oak\nKd 0.6 0.4 0.2\nmap_Kd lost.png\n")
    Path("parts/tísch.obj").write_bytes(b"mtllib oak.mtl\n" + (MESHES / "table.obj").read_bytes())
    Path("parts/seat.ply").write_bytes(encode_mesh(generate("chair", 1), ".ply"))
    Path("points.csv").write_text("name,x,y\nsiège,32,36\n'=top,36.5,10\n", "utf-8")
    for line in (
        "align parts meshes/odd.stl --out aligned --up z --front x --origin floor",
        "match meshes/chair.ply parts/seat.ply --points points.csv --out matches.csv"
        " --out-3d matches-3d.csv --slicer slicer",
    ):
        with suppress(SystemExit):
            main(line.split())


def full_project():
    chair, bed, table = (MESHES / name for name in ("chair.ply", "bed.ply", "table.obj"))
    flags = dict.fromkeys(("category_chosen", "sure", "locked", "example"), True)
    rows = (
        project.SavedRow(
            chair, Path("é/chair.ply"), ROTATIONS[5], "chair", confidence=0.625, pending=False,
            message="Look again.", review="grouped", frame=Frame("+Z", "+X"), shift=(1, -2, 0.5),
            **flags,
        ),
        project.SavedRow(bed, Path("bed.ply")),
    )  # fmt: skip
    point = Point("siège", chair, (0.1, 0.2, 0.3), {table: (4.0, 5.0, 6.0)}, (0.25, -0.5))
    images = (project.SavedImage(HERE / "a.png", Path("a.png"), -37.5),)
    stored = project.Project(
        rows,
        HERE / "voxels.safetensors",
        "reconstruction",
        project.ExportChoices("custom", Frame("-X", "+Z"), "centre", HERE / "out"),
        (*images, project.SavedImage(HERE / "b.png", Path("maps/b.png"))),
        HERE / "depth.safetensors",
        Landmarks((point,), chair, HERE / "mask.safetensors", True),
    )
    project.write_project(HERE / "full.qaeproj", stored)


def record():
    """Beside the mask model, as `bench paper` keeps them. The figures are made up."""
    model = HERE / "mask.safetensors"
    scores = records.Scores(["a", "b"], [0, 5], [0.02, 0.03], [0.01, 0.015], [3, 3], [])
    history = [records.Point(1, 0.5, 0.25, None), records.Point(2, 1.0, 0.125, 0.2)]
    settings, digest = asdict(load_model(model, CPU).settings), records.file_digest(model)
    stored = records.Record(settings, "cpu", 9, 2, 1, 0.25, 1.0, history, scores, scores, digest)
    records.save_record(stored, HERE / "mask.json")


if __name__ == "__main__":
    os.chdir(HERE)
    os.environ |= {"QAE_STUDIO_RUNS": str(HERE / "runs"), "QAE_STUDIO_CACHE": mkdtemp()}
    for folder in ("runs", "parts", "aligned", "slicer"):
        shutil.rmtree(folder, ignore_errors=True)
    for file in HERE.glob("matches*.csv"):
        file.unlink()
    commands()
    checkpoint_shapes()
    for each in (domains.Voxels, domains.DepthMaps, domains.Masks):
        narrow(each)
    models()
    run(".ply", ".obj")
    run(".ply", ".stl")
    full_project()
    record()
    for file in (HERE / "full.qaeproj", *HERE.glob("runs/*/run.json")):
        file.write_text(file.read_text().replace(str(HERE), "/projects/released"))
