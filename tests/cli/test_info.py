import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.batch_runs import run
from tests.workflows.batches import write_obj


def test_every_format_case_gives_its_answer(shared):
    cases = shared / "cases/formats"
    expected = json.loads((cases / "expected.json").read_bytes())
    result = run("info", cases, "--json")
    found = {Path(e["source"]).relative_to(cases).as_posix(): e for e in json.loads(result.out)}
    assert result.code == 1
    assert found.keys() == expected.keys()
    for name, answer in expected.items():
        entry = found[name]
        if "refuse" in answer:
            assert entry.keys() == {"source", "error"}, name
            continue
        assert entry.keys() == {"source", "triangles", "area", "extents", "declared_up"}, entry
        tolerance = 1e-3 if name in ("gltf/draco.glb", "gltf/meshopt.glb") else 1e-5
        assert entry["declared_up"] == answer["declared_up"], name
        assert entry["extents"] == pytest.approx(answer["extents"], rel=tolerance), name
        area = answer["area"] and pytest.approx(answer["area"], rel=tolerance)
        assert entry["area"] == area, name


def test_a_file_of_another_type_fails_alone_and_a_missing_one_is_a_wrong_call(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    result = run("info", tmp_path / "notes.txt", write_obj(tmp_path / "a.obj"))
    assert result.code == 1
    assert "notes.txt: not a format" in result.out
    assert "1 x 2 x 3" in result.out
    assert run("info", tmp_path / "absent.obj").code == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name")
def test_names_stay_text_on_any_terminal_and_torch_stays_unloaded(tmp_path):
    write_obj(tmp_path / "[red]стул\x1b[2J\udce9.obj")
    command = [sys.executable, "-X", "importtime", "-m", "qae_studio", "info", tmp_path]
    result = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert rb"[red]\u0441\u0442\u0443\u043b\x1b[2J\udce9.obj" in result.stdout
    assert b" torch\n" not in result.stderr
