"""A whole new modality: depth maps kept as NumPy arrays. Reader processes import it from here."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from qae_studio.files.meshes import Copy, OutputFile
from qae_studio.modalities import DepthModality


@dataclass(frozen=True)
class ArrayModality(DepthModality):
    noun = "array"
    suffixes = frozenset({".npy"})
    saved_as = ".npy"

    def read(self, path):
        return np.load(path)

    def save(self, path, sample):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, sample)

    def plan_copy(self, row, out, claim):
        turned = self.turned(self.read(row.source_path), np.array(row.matrix))
        file = OutputFile(
            PurePosixPath(row.output), row.source_path, lambda to: np.save(to, turned)
        )
        return Copy(file, (), ())
