import base64
import zlib

import h5py
import numpy as np
import pytest
from support.running import ROOT, fewface, identify

from fewface.errors import UsageError
from fewface.recognize.calibration import recalibrated
from fewface.recognize.gallery import is_named
from fewface.recognize.model_file import FORMAT_VERSION, load_model

# As the release that wrote the file computed them.
SCORES_OF_VERSION_1 = [[-0.1663, -0.0924, -0.0185], [-0.0179, 0.0537, 0.1253]]


def released(tmp_path, version):
    """A model of three synthetic people, as that version wrote it. These files never change."""
    text = (ROOT / "tests" / "formats" / f"model-v{version}.txt").read_text()
    (tmp_path / "model.h5").write_bytes(zlib.decompress(base64.b64decode(text)))
    return tmp_path / "model.h5"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_version_opens_and_names(tmp_path, version):
    model = load_model(released(tmp_path, version))
    scores = model.gallery.scores(model.gallery.space(np.eye(16)[:4]))
    assert model.gallery.names == ["Ann", "Zoë", "李"]
    assert scores.argmax(1)[:3].tolist() == [0, 1, 2]
    assert is_named(scores, model.calibration.threshold).tolist() == [True, True, True, False]
    assert model.pinned()[0].backbone.name == "facenet-casia"


def test_version_1_keeps_its_detector_and_its_scores(tmp_path):
    model = load_model(released(tmp_path, 1))
    assert model.pinned_detector().name == "mtcnn"
    assert not model.pinned()[0].backbone.by_landmarks
    scores = model.gallery.scores(model.gallery.space(np.arange(32).reshape(2, 16) % 7))
    assert scores == pytest.approx(np.array(SCORES_OF_VERSION_1), abs=1e-4)
    assert recalibrated(model, 0.001).calibration.threshold >= model.calibration.threshold


def test_a_newer_version_is_refused(tmp_path):
    path = released(tmp_path, 1)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(UsageError, match="upgrade fewface"):
        load_model(path)


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    path = released(tmp_path, 1)
    whole, good = path.read_bytes(), load_model(path)
    flips = (
        whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :] for at in range(0, len(whole), 97)
    )
    refused = 0
    for data in (b"", whole[:-40], *flips):
        path.write_bytes(data)
        try:
            model = load_model(path)
        except UsageError:
            refused += 1
        else:
            assert (model.calibration, model.gallery.names) == (
                good.calibration,
                good.gallery.names,
            )
            assert np.array_equal(model.gallery.weights, good.gallery.weights)
    assert refused > 50


def test_a_model_moves_to_a_machine_with_an_empty_cache(tmp_path, model, weights, photo):
    elsewhere = {"FEWFACE_CACHE": tmp_path / "cache"}
    given = [part for file in weights.values() for part in ("--weights", file)]
    assert "--weights" in fewface("identify", model, photo(1, 2), status=2, **elsewhere).stderr
    refusal = fewface("identify", model, photo(1, 2), "--weights", model, status=2, **elsewhere)
    assert "other weights" in refusal.stderr
    assert identify(model, photo(1, 2), *given, **elsewhere)[0]["name"] == "s01"
    assert identify(model, photo(1, 2), **elsewhere)[0]["name"] == "s01"
