"""People who are only vectors."""

import numpy as np

from fewface.arrays import unit
from fewface.augment.verification import Variants
from fewface.backbones.embedding_table import Embedded
from fewface.config import load_config
from fewface.recognize.head import finetune, pretrain

WIDTH = 64
NO_VARIANTS = Variants(np.zeros((0, WIDTH), np.float32), np.zeros(0, int), np.zeros(0, int))
SETTINGS = load_config().finetune


def people(random, count, kinship=0.0):
    """With `kinship`, they share a family likeness that the reference people lack."""
    return unit(unit(random.normal(size=(count, WIDTH))) + kinship * np.eye(WIDTH)[0])


def photos_of(random, faces, each=1, prefix="p"):
    owners = np.arange(len(faces)).repeat(each)
    vectors = unit(faces[owners] + 0.5 * unit(random.normal(size=(len(owners), WIDTH))))
    names = [f"{prefix}{index}" for index in range(len(faces))]
    return Embedded(names, owners, vectors.astype(np.float32), np.arange(len(owners)))


def head_of(random, faces):
    return pretrain(photos_of(random, faces, 2, "r"), NO_VARIANTS, [WIDTH], SETTINGS.whitening)


def gallery_of(head, photos):
    return finetune(head, photos, [], SETTINGS)
