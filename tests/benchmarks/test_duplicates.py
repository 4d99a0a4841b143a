from benchmarks import duplicates
from tests.benchmarks.pages import tables


def test_planted_copies_are_found_and_variants_are_not():
    found, alike = duplicates.run(None, True, "cpu")
    (rows,) = tables(found)
    assert len(rows) == 7 and "of 8 kinds" in alike
    for name, row in rows.items():
        assert row["called duplicates"] == (row["pairs"] if name.startswith("copy") else "0")
