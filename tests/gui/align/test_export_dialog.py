from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qae_studio.files.copy_options import CopyOptions
from tests.gui.driving import click, drop, settle, wait_until
from tests.workflows.batches import assert_manifest_agrees, contents, png, texture_of, write_obj


def test_files_outside_the_added_folder_come_along_only_when_ticked(window, tmp_path):
    colours = {"R&D oak": "red", "passport": "blue"}
    (tmp_path / "private").mkdir()
    for number, (name, colour) in enumerate(colours.items()):
        (tmp_path / "private" / f"{name}.png").write_bytes(png(colour))
        source = write_obj(tmp_path / "in" / str(number) / "a.obj", colour="white")
        source.with_name("material.mtl").write_text(f"newmtl wood\nmap_Kd ../../private/{name}.png")
    drop(window, [tmp_path / "in"])
    settle(window)
    click(window.align.library_panel.export)
    dialog, out = QApplication.activeModalWidget(), tmp_path / "in aligned"
    click(dialog.start)
    wait_until(lambda: dialog.outcome)
    assert not any(name.endswith(".png") for name in contents(out))
    assert all("outside the folders" in note for note in window.session.export_notes.values())

    files = dialog.outside.list
    assert files.item(0).text() == str(tmp_path / "private" / "R&D oak.png")
    files.setCurrentRow(1)
    QTest.keyClick(files, Qt.Key.Key_Space)
    click(dialog.outside.bring)
    wait_until(lambda: dialog.outcome)
    assert dialog.report.text().startswith("Exported 2 shapes. 1 has a note")
    assert not dialog.outside.isVisible()
    assert png("red") in contents(out).values() and png("blue") not in contents(out).values()
    assert [texture_of(out / f"{n}/a.obj") for n in (0, 1)] == [png("red"), png("blue")]
    assert list(window.session.export_notes) == [source]

    dialog.folder.setText(str(tmp_path / "second"))
    click(dialog.start)
    wait_until(lambda: dialog.outcome)
    assert files.count() == 1
    click(dialog.outside.leave)
    assert not dialog.outside.isVisible()
    assert [name for name in contents(tmp_path / "second") if ".png" in name] == ["0/R&D oak.png"]
    click(dialog.close_button)


def test_a_selection_joins_an_earlier_export_and_takes_nothing_from_it(window, tmp_path):
    red, blue = (write_obj(tmp_path / name / "a.obj", colour=name) for name in ("red", "blue"))
    drop(window, [red, blue])
    settle(window)
    out = tmp_path / "out"

    def open_for(path):
        window.session.select(path)
        click(window.align.library_panel.export)
        return QApplication.activeModalWidget()

    def finish(dialog):
        click(dialog.start)
        wait_until(lambda: dialog.outcome)
        assert dialog.report.text() == "Exported 1 shape."
        click(dialog.close_button)

    dialog = open_for(red)
    form = dialog.form
    assert form.copies == CopyOptions() and len(form.paths) == 2
    form.folder.setText(str(out))
    form.scope.setCurrentText("Selected (1)")
    form.units.setCurrentText("Metres")
    assert not dialog.start.isEnabled() and "No unit is known for 1 file" in dialog.report.text()
    form.source_units.setCurrentText("Centimetres")
    QTest.keyClick(form.thumbnails, Qt.Key.Key_Space)
    finish(dialog)
    first = contents(out)

    finish(open_for(blue))  # with the same choices
    del first["alignment.json"]
    assert first.items() < contents(out).items()
    rows = assert_manifest_agrees(out)
    assert [(row["output"], row["scale"]) for row in rows] == [
        ("a.obj", 0.01),
        ("blue/a.obj", 0.01),
    ]
    assert [texture_of(out / row["output"]) for row in rows] == [png("red"), png("blue")]
    assert all((out / row["thumbnail"]).is_file() for row in rows)
