"""Folders whose shapes get the evidence that a test dictates, whatever the network thinks."""

import numpy as np

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import nearest_rotation
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.survey import Survey
from qae_studio.inference.orient.evidence import Evidence
from tests.session.shapes import write_shape

Z_UP = Frame.with_up("+Z").matrix


class Script:
    def __init__(self, monkeypatch):
        self._evidence = {}
        self.weighed = 0
        monkeypatch.setattr("qae_studio.inference.posing.weigh", self._weigh)

    def write(self, path, turn, odds=0.999, has_front=True):
        """A shape turned from upright. The model gives its true pose, or these poses, `odds`."""
        write_shape(path, "table", len(self._evidence), turn)
        chances = np.full(24, 1e-5)
        for pose, chance in [(turn.T, odds)] if np.isscalar(odds) else odds:
            chances[nearest_rotation(pose)] = chance
        chances += (1 - chances.sum()) / 24
        key = _key(Survey(read_shape(path)))
        self._evidence[key] = Evidence(Frame(), chances, has_front=has_front)
        return path

    def write_z_up(self, folder):
        """Seven plain ones, and last a vague one that only its neighbours can stand up."""
        plain = [self.write(folder / f"{n}.obj", Z_UP) for n in range(7)]
        return [*plain, self.write(folder / "vague.obj", Z_UP, 0.05)]

    def _weigh(self, model, survey, category=None, rule="scores"):
        self.weighed += 1
        return self._evidence[_key(survey)]


def _key(survey):
    return survey.scan.points[:, :8].tobytes()
