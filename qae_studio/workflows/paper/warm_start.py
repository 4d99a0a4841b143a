"""The warm start with no network, which tells what it earns of the default's alignment."""

from collections.abc import Mapping

import torch

from qae_studio.learning.dataset import Dataset, Example
from qae_studio.learning.domains import PosedDomain, domain_of
from qae_studio.learning.pseudo_labels import warm_start_poses
from qae_studio.learning.settings import TrainSettings
from qae_studio.modalities import training_modality
from qae_studio.runtime.device import one_thread
from qae_studio.workflows.paper.frames import landing_frames
from qae_studio.workflows.paper.plan import Run
from qae_studio.workflows.paper.shapes import Shapes
from qae_studio.workflows.paper.study import Study

Landings = Mapping[Run, list[int]]  # of the test shapes, by the run that starts so


def warm_starts(study: Study) -> Landings:
    """Those of the default's runs. Each takes seconds, so none is kept on disk."""
    with one_thread():  # as in the runs, so that it rounds alike
        return {
            run: landings(study.shapes[run.representation, run.category], run.settings(study.plan))
            for run in study.runs(["table2"])
            if run.method == "default"
        }


def landings(shapes: Shapes, settings: TrainSettings) -> list[int]:
    """It is solved on the training shapes, as the networks are, and then poses the test shapes."""
    domain, side = domain_of(settings), training_modality(settings).side
    assert isinstance(domain, PosedDomain)
    train, test = (
        Dataset([Example(sample.packed) for sample in split], side, torch.device("cpu"))
        for split in (shapes.train, shapes.test)
    )
    poses = warm_start_poses(domain, train, test)
    return landing_frames(poses, [sample.turn for sample in shapes.test], domain.group)
