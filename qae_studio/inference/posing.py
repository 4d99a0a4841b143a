"""One shape's upright pose, and how sure the model is of it."""

from dataclasses import replace

import numpy as np

from qae_studio.errors import UsageError
from qae_studio.geometry.frames import Frame, Stated
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.inference.models import shipped_orienter
from qae_studio.inference.orient.any_kind import weigh_any_kind
from qae_studio.inference.orient.conventions import prior_alone
from qae_studio.inference.orient.deciding import decide
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.inference.orient.known_kinds import seconded, with_known_kind
from qae_studio.inference.orient.own_models import weigh_with_own
from qae_studio.inference.teach import follow_lessons
from qae_studio.learning.model import Model

_NO_AUTOENCODER = "the paper's rule needs the shipped autoencoder, which was trained on ModelNet"


def known_category(model: Model, name: str) -> str:
    """The model's own spelling of a category as the user typed it."""
    wanted = name.strip().casefold()
    for category in model.categories:
        if wanted in (category.casefold(), f"{category}s".casefold()):
            return category
    raise UsageError(f"this model has no category {name!r}; it has {', '.join(model.categories)}")


def grid_resolution(model: Model, category: str | None, rule: Rule) -> int | None:
    """What `weigh` needs its survey made with: None if the scan is enough."""
    orienter_alone = model.is_general and not (category or model.lessons) and rule == "scores"
    return None if orienter_alone else model.resolution


def weigh(
    model: Model, survey: Survey, category: str | None = None, rule: Rule = "scores"
) -> Evidence:
    category = None if category is None else known_category(model, category)
    orienter = model.orienter or shipped_orienter(model.device)
    if model.is_general:
        found = weigh_any_kind(orienter, survey)
        if model.avoids_modelnet:
            if rule != "scores":
                raise UsageError(_NO_AUTOENCODER)
            found = replace(found, category=None)  # the orienter alone names too freely
        elif rule == "reconstruction" or any(kind.name == category for kind in model.kinds):
            found = with_known_kind(model, survey, found, category, rule) or found
        elif found.category:
            found = seconded(model, survey, found)
        if rule == "scores":
            found = follow_lessons(model.lessons, survey, found, model.resolution)
    else:
        found = weigh_with_own(model, orienter, survey, category, rule)
    return replace(found, category=category) if category else found


def find_pose(
    model: Model,
    shape: Shape | Survey,
    *,
    category: str | None = None,
    rule: Rule = "scores",
    frame: Frame | None = None,
    stated: Stated | None = None,
    trust_file: bool = True,
) -> Pose:
    """Of a shape with no neighbours. `frame` is the copy's.

    With `trust_file`, the way that it stands counts as it does for any lone file.
    """
    if isinstance(shape, Shape):
        shape = Survey(shape, grid_resolution(model, category, rule))
    evidence = weigh(model, shape, category, rule).given(stated or Stated())
    prior = prior_alone(evidence) if trust_file else np.ones(len(evidence.odds))
    return decide(evidence, prior, frame or evidence.frame)
