"""A plan on some shapes: where each run is kept, which are done, and training the others."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from qae_studio.errors import StudioError
from qae_studio.learning.domains import domain_of
from qae_studio.workflows.paper.frames import alignment_error
from qae_studio.workflows.paper.job import Job
from qae_studio.workflows.paper.plan import METHODS, PARTS, Plan, Run, runs_for
from qae_studio.workflows.paper.pool import job_pool
from qae_studio.workflows.paper.records import Record, Records, digest_of, load_record
from qae_studio.workflows.paper.shapes import Shapes


@dataclass(frozen=True)
class Study:
    plan: Plan
    shapes: Mapping[tuple[str, str], Shapes]  # by representation and category
    device: str
    folder: Path

    def runs(self, parts: Collection[str] = PARTS) -> list[Run]:
        planned = runs_for(self.plan, parts)
        return [run for run in planned if (run.representation, run.category) in self.shapes]

    def path(self, run: Run) -> Path:
        """Its name holds a digest of all that decides the result, so a change is another file."""
        settings = run.settings(self.plan)
        key = {
            # Every run is from scratch, so that switch tells none from another.
            "settings": {k: v for k, v in asdict(settings).items() if k != "from_scratch"},
            "layers": asdict(domain_of(settings).architecture(1)),
            "shapes": self.shapes[run.representation, run.category].fingerprint,
            "aligned": METHODS[run.method].aligned_share,
            "validated": self.plan.validated,
            "device": self.device,
            "needs": [self.path(other).name for other in run.needs],
        }
        name = f"{run.representation}-{run.category}-{run.method}-{run.seed}"
        return self.folder / f"{name}-{digest_of(key)[:12]}.json"

    def finished(self) -> dict[Run, Record]:
        return {run: record for run in self.runs() if (record := load_record(self.path(run)))}

    def train(self, parts: Collection[str], at_once: int, say: Callable[[str], None]) -> None:
        """A run that fails is named, and the others go on."""
        records, wanted = self.finished(), self.runs(parts)
        waiting = [run for run in wanted if run not in records]
        say(f"{len(wanted)} runs, of which {len(waiting)} are still to do")
        running: dict[Future[None], Run] = {}
        with job_pool(at_once) as submit:
            while True:
                ready = [run for run in waiting if all(other in records for other in run.needs)]
                for run in ready[: at_once - len(running)]:
                    waiting.remove(run)
                    job = self._job(run, records)
                    running[submit(job)] = run
                    say(f"Training {run}: {job.settings.steps} steps")
                if not running:
                    break
                # With no timeout, Windows would not notice Ctrl+C.
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    run = running.pop(future)
                    if isinstance(error := future.exception(), BrokenExecutor):
                        raise StudioError("a training process died; run this again to go on")
                    if error or not (record := load_record(self.path(run))):
                        say(f"Failed: {run}: {error or 'its record cannot be read back'}")
                        continue
                    records[run] = record
                    done = sum(each in records for each in wanted)
                    say(f"[{done}/{len(wanted)}] {run}: {_summary(record)}")

    def _job(self, run: Run, records: Records) -> Job:
        settings = run.settings(self.plan)
        if run.needs:
            steps = steps_in_equal_time(*(records[other] for other in run.needs))
            settings = replace(settings, steps=steps)
        shapes = self.shapes[run.representation, run.category]
        share = METHODS[run.method].aligned_share
        return Job(shapes, settings, share, self.plan.validated, self.device, self.path(run))


def steps_in_equal_time(pacer: Record, *rivals: Record) -> int:
    """How many of the pacer's steps take as long as the slowest rival did."""
    step_seconds = max(pacer.seconds - pacer.setup_seconds, 1e-3) / pacer.steps
    allowed = max(rival.seconds for rival in rivals) - pacer.setup_seconds
    return max(1, round(allowed / step_seconds))


def _summary(record: Record) -> str:
    """Of the validation split, which is the one to choose settings by."""
    scores = record.val
    text = f"{record.seconds:.0f} s; on val, error {record.own_error(scores):.3f}"
    if scores.scored_frames:
        text += f", misaligned {alignment_error(scores.frames):.1%}"
        text += f" (by pose scores {alignment_error(scores.scored_frames):.1%})"
    return text
