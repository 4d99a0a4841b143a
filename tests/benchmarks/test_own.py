from dataclasses import replace

import numpy as np

from benchmarks import own
from qae_studio.files.manifest import MANIFEST_NAME, ManifestRow, write_manifest
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.generated import generate
from tests.benchmarks.pages import tables


def test_the_files_hold_the_turns_that_are_scored(tmp_path):
    bed = generate("bed", 0)
    for number, turn in enumerate(own.write_turned(tmp_path / "beds", [bed] * 3)):
        written = read_shape(tmp_path / "beds" / f"{number:02}.ply")
        np.testing.assert_allclose(written.moved(turn.T).bounds(), bed.bounds(), atol=1e-5)


def test_right_wrong_and_aligned_are_counted_from_the_manifest(monkeypatch):
    """In place of `align`: two right, one facing backwards though sure, one upside down."""
    landings = np.eye(3), np.eye(3), np.diag([-1, 1, -1]), np.diag([1, -1, -1])
    turns, write_turned = [], own.write_turned

    def command(scratch, device, name, folder, _, out, *options):
        if name == "align":
            rows, matrix = [], np.eye(4)
            for landing, turn in zip(landings, turns, strict=True):
                matrix[:3, :3] = landing @ turn.T
                rows.append(ManifestRow(source="a", status="aligned", matrix=matrix.tolist()))
            write_manifest(out / MANIFEST_NAME, [*rows[:3], replace(rows[3], status="unsure")])

    def noted(folder, shapes):
        turns[:] = write_turned(folder, shapes)
        return np.array(turns)

    monkeypatch.setattr(own, "timed_command", command)
    monkeypatch.setattr(own, "write_turned", noted)
    (table,) = tables(*own.run(None, True, "cpu"))
    counted = {
        "shapes": "4",
        "upright": "3",
        "right": "2",
        "aligned": "3",
        "wrong and aligned": "1",
    }
    assert list(table.values()) == [{"model": "from scratch"} | counted] * 2
