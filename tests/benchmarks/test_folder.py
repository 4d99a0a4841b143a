from benchmarks import folder
from tests.workflows.batches import write_obj


def test_align_is_set_beside_the_better_of_trimeshs_two_times(tmp_path, monkeypatch):
    def fixed_clock(job, files):
        job(files)
        return next(times)

    times = iter([(20.0, 45.0), (12.0, 10.0)] * 2)
    monkeypatch.setattr(folder, "_milliseconds_each", fixed_clock)
    monkeypatch.setattr(folder, "_GENERATED", [("askew", ".glb")])
    write_obj(tmp_path / "modelnet/chair/val/a.obj")
    *_, generated, real = folder.measure(tmp_path, True, "cpu").splitlines()
    assert generated.replace(" ", "") == "|3generated,askew,GLB|20,000|10|20|45|4.5|"
    assert "1 from ModelNet" in real
