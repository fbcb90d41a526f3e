"""The names of the variants, and the look of a person that each kind teaches."""

from typing import Literal, get_args

Kind = Literal[
    "classical",
    "framing",
    "camera",
    "pose",
    "eyes",
    "mouth",
    "residual",
    "whole",
    "boundary",
    "hallucination",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
FROM_VAE: tuple[Kind, ...] = ("residual", "whole", "boundary")
LEARNT: tuple[Kind, ...] = (*FROM_VAE, "hallucination")

Measured = Literal[
    "Head_Turn", "Head_Tilt", "Mouth_Width", "Light_Direction", "Exposure", "Sharpness"
]
MEASURED: tuple[Measured, ...] = get_args(Measured)

# A covered face is far from the bare one, so it gets weights of its own instead of an average.
COVERS: tuple[Kind, ...] = ("eyes", "mouth")
LOOKS = ("bare", *COVERS)


def look_of(kind: str) -> int:
    return LOOKS.index(kind) if kind in LOOKS else 0
