from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driving import click, drop, settle, wait_until
from tests.workflows.batches import contents, png, texture_of, write_obj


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
    assert dialog.report.text() == "Exported 2 shapes." and not dialog.outside.isVisible()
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
