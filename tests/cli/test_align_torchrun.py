"""`align` under the real torchrun. tests/workflows/export/test_sharing.py has the finer cases."""

import subprocess
import sys
from pathlib import Path

import pytest
from torch.distributed.run import get_args_parser
from typer.main import get_command

from qae_studio.cli.app import app
from tests.cli.batch_runs import run
from tests.torchrun import torchrun
from tests.workflows.batches import contents, manifest_rows, write_library, write_obj

OPTIONS = ("--out", "out", "--category", "chair", "--device", "cpu", "--up", "z")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_two_ranks_write_and_print_what_one_process_does():
    call = ("align", *write_library(Path("in")), *OPTIONS)
    alone = run(*call)
    Path("out").rename("alone")
    shared = torchrun(*call)
    assert shared.out == alone.out, shared.err
    assert shared.code == alone.code == 1
    assert "the file is empty" in shared.out
    assert contents(Path("out")) == contents(Path("alone"))
    assert not list(Path("out").glob(".*"))


def test_a_rank_may_have_no_file():
    result = torchrun("align", write_obj(Path("in/a.obj")), *OPTIONS, "--sheet")
    assert result.code == 0, result.err
    assert [row["output"] for row in manifest_rows(Path("out"))] == ["a.obj"]
    assert result.out.count("Contact sheet: ") == 1


@pytest.mark.parametrize("name", ["align", "train"])
def test_torchrun_passes_every_option_on(name):
    """Its parser refuses one of ours that is the start of two of its own."""
    parameters = get_command(app).commands[name].params
    words = [word for each in parameters for word in (*each.opts, *each.secondary_opts)]
    parsed = get_args_parser().parse_args(["-m", "qae_studio", name, *words])
    assert "--out" in words
    assert parsed.training_script_args == [name, *words]


def test_a_wrong_call_is_refused_before_torch_is_loaded():
    command = [sys.executable, "-X", "importtime", "-m", "qae_studio", "align", "absent", *OPTIONS]
    result = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 2
    assert "numpy" in imported
    assert "torch" not in imported
