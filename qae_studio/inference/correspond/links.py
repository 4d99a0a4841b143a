"""The way from one shape to another, whatever their poses, in the coordinates of their files."""

from dataclasses import dataclass

import numpy as np

from qae_studio.inference.correspond.carrying import Matches, carry, vertex_map
from qae_studio.inference.correspond.spaces import Route, fit_routes
from qae_studio.inference.correspond.standing import Standing, stood_like


@dataclass(frozen=True, eq=False)
class Link:
    source: Standing
    target: Standing
    routes: tuple[Route, Route]

    def carry(self, points: np.ndarray) -> Matches:
        found = carry(self.source.upright(points), *self.routes[0], self.routes[1])
        return found._replace(points=self.target.own(found.points))

    def origins(self, vertices: np.ndarray) -> Matches:
        """The other way, for all the vertices of a mesh of the target: quicker, and rougher."""
        found = vertex_map(*self.routes[0], self.routes[1], vertices=self.target.upright(vertices))
        places = found.blend(self.source.surface.shape.vertices)
        return Matches(self.source.own(places), found.quality, found.missing)


def link(source: Standing, target: Standing) -> Link:
    """It depends on these two alone, so no other shape of a library can spoil it."""
    target = stood_like(source, target)
    return Link(source, target, fit_routes(source.surface, target.surface))
