import pytest
import torch
import yaml
from support.running import ROOT, fewface, snakemake

from fewface.config import load_config, read_yaml
from fewface.errors import UsageError


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"fotos": "x"}, "fotos: no such setting (did you mean photos?)"),
        ({"verify": {"treshold": 1}}, "verify.treshold: no such setting (did you mean threshold?)"),
        ({"photos": "/no/such"}, "photos: there is no folder /no/such"),
        ({"weights": "/no/such.pt"}, "there is no file /no/such.pt"),
        ({"false_accept_rate": 1.5}, "false_accept_rate: input should be less than"),
        ({"false_accept_rate": float("nan")}, "false_accept_rate"),
        ({"train_vae": {"steps": -1}}, "train_vae.steps"),
        ({"train_vae": 3}, "train_vae"),
        ({"backbone": "facenet"}, "backbone: 'facenet' is not one of"),
        ({"backbone": "onnx"}, "weights: onnx needs a file"),
        ({"detector": "yunet"}, "detector: 'yunet' is not one of auto, scrfd"),
        ({"weights": {"scrfd-large": __file__}}, "add `detector: scrfd-large`"),
        ({"detector": "mtcnn", "weights": {"mtcnn": __file__}}, "mtcnn takes no file"),
        ({"triplet": {"steps": 1}}, "such as `backbone: facenet-vggface2`"),
        ({"fairface": "/no/such"}, "fairface: there is no folder /no/such"),
        ({"tune": {"bare_photos": ROOT}}, "give both bare_photos and covered_photos"),
        ({"backbone": ["dlib", "sface"], "weights": __file__}, "give {backbone: file}"),
        ({"weights": {"dlib": __file__}}, "add `backbone: dlib`"),
        ({"protocol": "lfw-open", "photos": ROOT}, "photos: cannot be set together"),
        ({"celeba": ROOT}, "holds none of list_attr_celeba.txt"),
        ({"generate": {"kinds": ["clasical"]}}, "generate.kinds"),
        ({"generate": {"celeba_attributes": ["Smile"]}}, "generate.celeba_attributes"),
        ({"scale": "huge"}, "scale: 'huge'"),
        ({"device": "tpu"}, "device"),
        ({"train_backbone": {"sgm_weight": 1}}, "sgm_weight needs recipe: softmax"),
        ({"paper_lowshot": {"shots": [6]}}, "shots cannot exceed shapes.novel_photos"),
        ({"paper_lowshot": {"shapes": {"test_photos": 20}}}, "must exceed test_photos"),
    ],
)
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(UsageError) as refusal:
        load_config(overrides)
    assert message in str(refusal.value)


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_facenet_file_without_its_backbone_says_what_to_add(tmp_path, is_zip):
    torch.save({}, tmp_path / "weights", _use_new_zipfile_serialization=is_zip)
    with pytest.raises(UsageError, match="add `backbone: facenet-vggface2`"):
        load_config({"weights": tmp_path / "weights"})


@pytest.mark.parametrize(
    ("overrides", "detector"),
    [
        ({}, "scrfd"),
        ({"backbone": "arcface"}, "scrfd"),
        ({"backbone": ["facenet-casia", "arcface"]}, "mtcnn"),
        ({"backbone": "sface"}, "mtcnn"),
        ({"backbone": "dlib", "detector": "scrfd-large"}, "scrfd-large"),
    ],
)
def test_the_detector_follows_the_first_backbone(overrides, detector):
    assert load_config(overrides).detector_name == detector


@pytest.mark.parametrize("paper", ["paper-vae", "paper-lowshot"])
def test_the_papers_keep_their_own_networks(paper):
    config = load_config(read_yaml(ROOT / "configs" / f"{paper}.yaml"))
    assert (config.backbone, config.detector_name) == (("facenet-vggface2",), "mtcnn")


def test_values_arrive_as_snakemake_passes_them(tmp_path):
    (tmp_path / "2024").mkdir()
    overrides = {"photos": 2024, "test": "null", "verify": {"top_k": "3"}}
    config = load_config(overrides, base=tmp_path)
    assert (config.photos, config.test, config.verify.top_k) == (tmp_path / "2024", None, 3)


def test_an_emptied_section_keeps_its_defaults():
    assert load_config({"verify": None}) == load_config()


def test_home_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.parent))
    assert load_config({"photos": f"~/{tmp_path.name}"}).photos == tmp_path


def test_a_setting_given_outright_beats_the_scale():
    paper = read_yaml(ROOT / "configs" / "paper-vae.yaml") | {"scale": "full"}
    config = load_config(paper | {"train_vae": {"steps": 7}})
    assert (config.train_vae.steps, config.train_vae.batch_size) == (7, 128)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_file_as_windows_saves_it(tmp_path, encoding):
    file = tmp_path / "mine.yaml"
    file.write_bytes("seed: 4\r\n\r\nverify:\r\n  top_k: 2\r\n".encode(encoding))
    assert read_yaml(file) == {"seed": 4, "verify": {"top_k": 2}}


def test_the_conda_environment_pins_what_the_jobs_import():
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = {line.split(">")[0].split("=")[0] for line in project["dependencies"]}
    pins = yaml.safe_load((ROOT / "envs" / "fewface.yaml").read_text())["dependencies"][-1]["pip"]
    assert {pin.split("==")[0] for pin in pins} == needed - {"snakemake[reports]", "typer"}


def test_both_interfaces_stop_before_any_work(tmp_path, sample):
    by_snakemake = snakemake(tmp_path, {"sed": 1}, status=2)
    by_command = fewface(
        "enroll", sample / "photos", "-o", tmp_path, "--", "--config", "sed=1", status=2
    )
    for done in (by_snakemake, by_command):
        assert "sed: no such setting (did you mean seed?)" in done.stderr
        assert "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()
