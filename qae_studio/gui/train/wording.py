"""How Train describes a run."""

from dataclasses import asdict

from qae_studio.gui.widgets import counted
from qae_studio.learning.settings import NOUNS, TrainSettings
from qae_studio.session.runs import Run, Trace
from qae_studio.session.training import TrainingRuns


def duration(seconds: float) -> str:
    """Rounded as coarsely as an estimate deserves."""
    if seconds < 55:
        return counted(max(5, 5 * round(seconds / 5)), "second")
    if seconds < 100 * 60:
        return counted(round(seconds / 60), "minute")
    return f"{seconds / 3600:.1f} hours"


def changes(settings: TrainSettings) -> str:
    """The switches that differ from the defaults, which is what tells two runs apart."""
    defaults = asdict(TrainSettings.usual(settings.representation))
    words = [] if settings.representation == "voxels" else [NOUNS[settings.representation]]
    method_first = {"pooling": None, "loss": None, "rotate": None, "warm_start": None}
    for name, value in (method_first | asdict(settings)).items():
        title = name.replace("_", " ")
        if value != defaults[name] and name != "steps":
            is_switch = isinstance(value, bool)
            words.append((title if value else f"no {title}") if is_switch else f"{title} {value}")
    return ", ".join(words) or "default settings"


def last_error(trace: Trace) -> str:
    held_out = len(trace.validation) > 0
    curve = trace.validation if held_out else trace.training
    return (
        f"{'validation' if held_out else 'training'} error {curve[-1, 1]:.4f}" if len(curve) else ""
    )


def state_word(trainer: TrainingRuns, run: Run) -> str:
    if trainer.is_running(run):
        return "Stopping" if trainer.stopping else "Paused" if trainer.paused else "Training"
    if run.state == "unfinished":
        return "Stopped" if run.error else "Interrupted"
    return run.state.capitalize()


def status(trainer: TrainingRuns, run: Run) -> str:
    trace, steps, report = trainer.traces[run.number], run.plan.settings.steps, trainer.report
    if run.state == "finished":
        shapes = counted(len(run.plan.paths) - len(run.unreadable), "shape")
        parts = [f"Finished {counted(steps, 'step')} on {shapes}", last_error(trace)]
        return " · ".join(filter(None, parts))
    if not trainer.is_running(run):
        where = f"{state_word(trainer, run)} at step {trace.step:,} of {steps:,}"
        return (
            f"{where}: {run.error}" if run.error else f"{where}. It can go on from its checkpoint."
        )
    if trainer.stopping:
        return "Saving a checkpoint…"
    text = {
        "starting": "Starting…",
        "reading": f"Reading shape {report.done:,} of {report.total:,}",
        "preparing": "Preparing the shapes…",
        "training": f"Step {report.done:,} of {steps:,}",
    }[report.stage]
    if trainer.paused:
        return f"Paused · {text}"
    return f"{text} · about {duration(report.seconds_left)} left" if report.seconds_left else text
