"""Things in none of the categories, from which a model learns to answer "unknown"."""

from qae_studio.geometry.generated import built, generate, painted
from qae_studio.geometry.shape import Shape
from scripts.objects.others import abstract, hardware, household, nature, structures

_DESIGNS = {
    design.__name__: painted(design)
    for family in (household, nature, structures, hardware, abstract)
    for design in family.DESIGNS
}
OTHER_KINDS = tuple(_DESIGNS)


def generate_any(kind: str, seed: int) -> Shape:
    """Of one of these kinds, or of one that the package makes."""
    return built(_DESIGNS[kind], f"{kind} {seed}") if kind in _DESIGNS else generate(kind, seed)
