import pytest

from qae_studio.files.discover import find_sources
from qae_studio.workflows.align.earlier_copies import without_copies
from tests.workflows.batches import exported, write_obj


def taken(*paths):
    return [each.relative.as_posix() for each in without_copies(find_sources(paths), paths)[0]]


@pytest.fixture
def library(tmp_path):
    folder = tmp_path / "lib"
    exported([write_obj(folder / "a.obj"), write_obj(folder / "b.obj")], folder / "old" / "up")
    return folder


def test_only_the_copies_are_left_out_even_of_a_source_that_is_gone(library):
    write_obj(library / "old/up/mine.obj")
    (library / "b.obj").unlink()
    assert taken(library) == ["a.obj", "old/up/mine.obj"]


def test_they_are_known_after_the_library_has_moved(library):
    assert taken(library.rename(library.with_name("moved"))) == ["a.obj", "b.obj"]


def test_copies_that_are_named_or_repeat_nothing_are_sources(library):
    assert len(taken(library, library / "old/up")) == 4
    assert len(taken(library, library / "old/up/a.obj")) == 3
    assert taken(library / "old") == ["up/a.obj", "up/b.obj"]


def test_another_programs_file_of_that_name_hides_nothing(library):
    (library / "old/up/alignment.json").write_text("[]")
    assert len(taken(library)) == 4
