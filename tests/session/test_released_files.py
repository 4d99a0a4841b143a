"""Version 0.1.0 wrote these files, and left two shapes as they were."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files.manifest import read_manifest
from qae_studio.files.project import ExportChoices
from qae_studio.session import opening, review
from tests.session.shapes import export


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "stored" / "v1", tmp_path / "released")


def test_a_project_opens_as_it_was_saved_until_a_pose_is_asked_for(session, released):
    opening.open_document(session, released / "library.qaeproj")
    rows = session.finish().document.rows
    for saved in json.loads((released / "library.qaeproj").read_text())["shapes"]:
        row = rows[released / saved["source"]]
        assert (row.rotation if row.rotation is None else row.rotation.tolist()) == saved[
            "rotation"
        ]
        for name in ("category", "confidence", "sure", "review", "locked"):
            assert getattr(row, name) == saved[name]
        assert len(row.candidates) == 24
    assert session.document.export == ExportChoices("unreal", None, "floor", released / "out")
    assert not (session.errors or session.modified or session.messages)

    unposed = released / "meshes" / "odd.obj"
    review.reset(session, [unposed])
    after = session.finish().document.rows
    assert after[unposed].rotation is not None and after[unposed].up_confidence
    assert all(after[path].rotation is rows[path].rotation for path in rows if path != unposed)


def test_a_manifest_is_exported_as_it_was_planned(session, released):
    opening.open_document(session, released / "alignment.json")
    export(session.finish(), replace(session.document.export, folder=released / "out"))
    planned, written = (read_manifest(f / "alignment.json") for f in (released, released / "out"))
    assert len(planned) == 5
    for old, new in zip(planned, written, strict=True):
        assert np.array_equal(old.matrix, new.matrix)
        assert (old.output, old.status, old.category) == (new.output, new.status, new.category)
