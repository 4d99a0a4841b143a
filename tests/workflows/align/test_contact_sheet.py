from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from qae_studio.files.manifest import ManifestRow
from qae_studio.workflows.align import contact_sheet
from qae_studio.workflows.align.contact_sheet import MARKS, PICTURE, write_contact_sheets
from tests.workflows.batches import HALF, exported, png, write_obj


def pages(rows, out):
    return [path for path, _ in write_contact_sheets(rows, out)]


def marks(page):
    pixels = np.array(Image.open(page))
    return {s for s, colour in MARKS.items() if (pixels == ImageColor.getrgb(colour)).all(2).any()}


def test_after_differs_from_before_only_for_a_turned_shape(tmp_path):
    source = write_obj(tmp_path / "in/a.obj")
    differences = []
    for matrix in (np.eye(4), HALF):
        rows = exported([source], tmp_path / "out", matrix, overwrite=True)
        band = np.array(Image.open(pages(rows, tmp_path)[0]), int)[68 : 68 + PICTURE]
        before, after = band[:, 22 : 22 + PICTURE], band[:, 46 + PICTURE : 46 + 2 * PICTURE]
        assert before.std() > 10
        differences.append(np.abs(before - after).mean())
    assert differences[0] == 0
    assert differences[1] > 5


def test_doubtful_shapes_come_first_and_only_our_own_pages_are_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(contact_sheet, "PER_PAGE", 2)
    (good,) = exported([write_obj(tmp_path / "in/a.obj")], tmp_path / "out")
    failed = ManifestRow(source="caf\udce9\n" * 40, status="failed", error="cut short " * 99)
    (tmp_path / "contact-sheet-2.png").write_bytes(png("red"))

    first, second = pages([good, replace(good, status="unsure"), good, failed], tmp_path)
    assert (first.name, second.name) == ("contact-sheet.png", "contact-sheet-3.png")
    assert marks(first) == {"failed", "unsure"}
    assert marks(second) <= {"aligned"}

    assert pages([good], tmp_path) == [first]
    assert not second.exists()
    assert (tmp_path / "contact-sheet-2.png").read_bytes() == png("red")
