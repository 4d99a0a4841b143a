"""Where the shipped models and resources are: in the wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "trained").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SAMPLES = RESOURCES / "samples"
TRAINED = _ROOT / "trained"
ORIENTER = TRAINED / "orienter.safetensors"
OPEN_ORIENTER = TRAINED / "without-modelnet.safetensors"
DEFAULT_MODEL = TRAINED / "shapes.safetensors"
BASELINE_MODEL = TRAINED / "chairs-plain.safetensors"
DEPTH_MODEL = TRAINED / "chairs-depth.safetensors"
DEPTH_BASELINE_MODEL = TRAINED / "chairs-depth-plain.safetensors"
MATCH_MODEL = TRAINED / "chairs-match.safetensors"
PAPER_MATCH_MODEL = TRAINED / "chairs-match-paper.safetensors"
WARPS_MODEL = TRAINED / "shapes-warps.safetensors"
FINE_DECODERS = TRAINED / "shapes-fine.safetensors", TRAINED / "chairs-plain-fine.safetensors"
