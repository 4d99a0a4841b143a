"""The small turns of a training batch, which teach a network to tell a shape's own axes."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot


def random_turns(normals: Tensor, tilted: float, yawed: float) -> Tensor:
    """(B, 3, 3): these shares of the shapes are tilted or only yawed, and the rest left square."""
    count, device = len(normals), normals.device

    def random(*size: int) -> Tensor:
        return torch.rand(count, *size, device=device)

    lot, kind = random(1), random(1)
    angle = torch.where(random(1) < 0.5, 0.35, 0.95) * random(1)
    anywhere = normalize(torch.randn(count, 3, device=device), dim=1) * angle
    # The search proposes mirror planes and flat faces, so those are the mistakes to show.
    pitched = one_hot((random() < 0.3) * 2, 3) * angle * (random(1) - 0.5).sign()
    picked = torch.randint(normals.shape[2], (count, 1, 1), device=device).expand(-1, 3, 1)
    normal = normals.gather(2, picked)[..., 0]
    nearest = one_hot(normal.abs().argmax(1), 3) * normal.sign()
    across = torch.linalg.cross(normal, nearest)
    on_a_face = normalize(across, dim=1) * across.norm(dim=1, keepdim=True).clamp(max=1).asin()
    sloping = on_a_face.norm(dim=1, keepdim=True) > 0.03
    tilt = torch.where(
        (kind < 0.3) & sloping, on_a_face, torch.where(kind < 0.55, pitched, anywhere)
    )

    spun = (lot < tilted) & (kind >= 0.55) | (lot >= 1 - yawed)
    yaw = one_hot(torch.ones_like(lot[:, 0]).long(), 3) * (random(1) - 0.5) * torch.pi / 2 * spun
    return _matrices(tilt * (lot < tilted)) @ _matrices(yaw)


def _matrices(vectors: Tensor) -> Tensor:
    """Rodrigues' formula."""
    angle = vectors.norm(dim=1)[:, None, None]
    eye = torch.eye(3, device=vectors.device).expand(len(vectors), 3, 3)
    cross = torch.linalg.cross(eye, normalize(vectors, dim=1)[:, None].expand(-1, 3, -1))
    return eye + angle.sin() * cross + (1 - angle.cos()) * cross @ cross
