"""The whole benchmark: read the shapes, train what is not yet trained, and write the page."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from qae_studio.errors import FileError, StudioError, UsageError
from qae_studio.runtime.cores import usable_cores
from qae_studio.runtime.device import choose_device
from qae_studio.runtime.workers import end_idle_workers
from qae_studio.workflows.paper import plan
from qae_studio.workflows.paper.layouts import find_sets
from qae_studio.workflows.paper.page import PAGE, check_ours, write_page
from qae_studio.workflows.paper.shapes import gather
from qae_studio.workflows.paper.study import Study
from qae_studio.workflows.paper.warm_start import warm_starts


def run(
    data: Sequence[Path],
    out: Path,
    quick: bool,
    device: str,
    only: Collection[str],
    jobs: int | None,
    say: Callable[[str], None],
) -> Iterator[str]:
    """Yields the page. `only` narrows what is trained; the page has all that is finished."""
    if unknown := [part for part in only if part not in plan.PARTS]:
        raise UsageError(f"--only takes {', '.join(plan.PARTS)}, not {unknown[0]!r}")
    if not (data or quick):
        raise UsageError(
            "name a ShapeNet or ModelNet folder with --data, or one of its chair, car or airplane "
            "folders; --quick alone tries the benchmark on generated shapes"
        )
    sets, kind = find_sets(data), choose_device(device).type
    chosen, parts = plan.QUICK if quick else plan.FULL, only or plan.PARTS
    with _claimed(out):
        shapes, skipped = gather(sets, chosen, say)
        end_idle_workers()
        for reason in skipped:
            say(f"Skipped {reason}")
        study = Study(chosen, shapes, kind, out / "runs")
        if not study.runs(parts):
            raise StudioError("there are no shapes for any of the runs")
        say("Scoring the warm start alone")
        warm = warm_starts(study)
        try:
            study.train(parts, (jobs or usable_cores()) if kind == "cpu" else 1, say)
        except KeyboardInterrupt:
            say("Stopped. The same command goes on from here.")
            write_page(study, warm, skipped, quick, out)
            raise
        yield write_page(study, warm, skipped, quick, out)
        say(f"Wrote {out / PAGE}")
        if failed := set(study.runs(parts)) - set(study.finished()):
            raise StudioError(f"{len(failed)} of the runs failed, or needed one that did")


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    lock = FileLock(out / "runs" / ".qae-lock", timeout=0)
    try:
        check_ours(out)
        (out / "runs").mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StudioError(f"another benchmark is running in {out}") from None
    except OSError as error:
        raise FileError(out, f"cannot hold the results: {error.strerror or error}") from error
    try:
        yield
    finally:
        lock.release()
