"""What the scripts that train the shipped models share."""

from pathlib import Path

from qae_studio.files.checkpoint import restore_checkpoint
from qae_studio.learning.training import Trainer
from qae_studio.workflows.train.run import checkpoint_path, train_to_file

TERMS = "Trained in part on ModelNet (Wu et al., CVPR 2015), which is for academic research only."


def train_and_report(trainer: Trainer, out: Path) -> None:
    """Goes on from the checkpoint, if there is one."""
    if checkpoint_path(out).exists():
        restore_checkpoint(trainer, checkpoint_path(out))
    for _ in train_to_file(trainer, out, TERMS):
        if trainer.history[-1].step == trainer.step:
            print(f"{trainer.seconds:.0f} s, {trainer.history[-1]}", flush=True)
