"""Generated things of the kinds that real training data is short of."""

from qae_studio.geometry.generated import built
from qae_studio.geometry.shape import Shape
from scripts.objects import fixtures, indoor, outdoor

DESIGNS = {
    design.__name__: design for family in (indoor, fixtures, outdoor) for design in family.DESIGNS
}
FRONTLESS = indoor.FRONTLESS | fixtures.FRONTLESS | outdoor.FRONTLESS


def generate_object(kind: str, seed: int) -> Shape:
    return built(DESIGNS[kind], f"{kind} {seed}")
