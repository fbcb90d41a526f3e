"""What a crop shows of a face."""

from dataclasses import dataclass

Template = tuple[tuple[float, float], ...]  # where the five landmarks belong in a picture

ARCFACE_SIDE = 112
ARCFACE_TEMPLATE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)


@dataclass(frozen=True)
class Framing:
    """ArcFace's five-point alignment, or else FaceNet's upright box, made `margin` times wider."""

    by_landmarks: bool = False
    margin: float = 1.0
