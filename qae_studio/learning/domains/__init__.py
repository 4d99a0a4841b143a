"""One module for each representation, with all that the autoencoder and its training ask of it."""

from pkgutil import resolve_name

from qae_studio.learning.domains.domain import Domain, FiniteDomain, PosedDomain
from qae_studio.learning.settings import DOMAINS, TrainSettings

__all__ = ["Domain", "FiniteDomain", "PosedDomain", "domain_of"]


def domain_of(settings: TrainSettings, representation: str | None = None) -> Domain:
    make = DOMAINS[representation or settings.representation].domain
    return (resolve_name(make) if isinstance(make, str) else make)(settings)
