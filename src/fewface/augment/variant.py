"""What every generator of variants looks like."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from fewface.arrays import Floats
from fewface.faces.align import Crop


class Variant(NamedTuple):
    edit: str
    strength: float
    content: Crop | Floats  # a picture, or an embedding that never was one


Maker = Callable[[Crop, Floats, Generator], list[Variant]]  # from a face and its embedding
