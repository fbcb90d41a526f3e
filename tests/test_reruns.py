"""Exactly what changed is made again, and the outcome is that of a run from scratch."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from support.interruptions import assert_same_model, failing, kill_after
from support.pictures import copy
from support.running import FEWFACE, ROOT, config_file, fewface, identify, rules_to_run, snakemake

from fewface.config import merged
from fewface.tables import Method, read_column, update_table

END = {"calibrate", "evaluate", "report"}
HEAD = {"finetune", *END}
VARIANTS = {"generate", "verify", *HEAD}
PERSON = {"align", "embed", "choose", *VARIANTS}
VAE = {"train_vae", "attribute_vectors", *VARIANTS}
EVERYTHING = {"detector", "backbone", "limits", "pretrain", *PERSON, *VAE}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the code, to be edited. Being newer than the cache, it is also a reinstall."""
    root = tmp_path_factory.mktemp("checkout")
    for name in ("src", "rules", "workflow_scripts", "profiles", "envs"):
        shutil.copytree(ROOT / name, root / name, copy_function=shutil.copyfile)
    for name in ("Snakefile", "config.yaml"):
        shutil.copyfile(ROOT / name, root / name)
    return root


@pytest.fixture(scope="module")
def done(tmp_path_factory, settings, photo, work):
    folder = tmp_path_factory.mktemp("done")
    for person in (1, 2, 3):
        copy(photo(person, 1), folder / "photos" / f"p{person}" / "1.png")
    copy(photo(1, 2), folder / "test" / "p1" / "2.png")
    own = settings | {"photos": folder / "photos", "test": folder / "test"}
    snakemake(folder, own)
    return folder, own


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"device": "cpu", "tune": {"episodes": 4}, "train_backbone": {"epochs": 1}}, set()),
        ({"evaluate": {"shots": [1]}}, {"evaluate", "report"}),
        ({"false_accept_rate": 0.001}, END),
        ({"finetune": {"steps": 7}}, HEAD),
        ({"finetune": {"whitening": 2}}, {"pretrain", *HEAD}),
        ({"verify": {"top_k": 7}}, {"verify", *HEAD}),
        ({"verify": {"threshold": 1.0}}, {"verify", "pretrain", *HEAD}),
        ({"generate": {"strengths": [0.7]}}, VARIANTS),
        ({"train_vae": {"latent": 50}}, VAE),
        ({"seed": 1}, {"pretrain", *VAE}),
        ({"weights": {"arcface-small": __file__}}, EVERYTHING - {"detector", "align"}),
        ({"weights": {"scrfd": __file__}}, EVERYTHING - {"backbone"}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_a_setting(done, change, expected):
    assert rules_to_run(done[0], merged(done[1], change)) == expected


@contextmanager
def appended(file, text):
    before = file.read_text()
    file.write_text(before + text)
    yield
    file.write_text(before)


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("workflow_scripts/align.py", "# a comment\n", set()),
        ("src/fewface/cli/rows.py", "CHANGED = 1\n", set()),
        ("src/fewface/backbones/registry.py", 'BACKBONES["new"] = _ONNX\n', set()),
        ("src/fewface/faces/registry.py", 'DETECTORS["new"] = _SCRFD\n', set()),
        (
            "src/fewface/faces/registry.py",
            'DETECTORS["scrfd"] = replace(_SCRFD, enough_detail=1)\n',
            EVERYTHING - {"backbone"},
        ),
        ("src/fewface/report/templates/base.html", "<p>", {"report"}),
        ("src/fewface/evaluate/pairs.py", "CHANGED = 1\n", {"evaluate", "report"}),
        ("workflow_scripts/calibrate.py", "CHANGED = 1\n", END),
        ("src/fewface/augment/vae_training.py", "CHANGED = 1\n", VAE),
    ],
)
def test_code(done, checkout, file, text, expected):
    with appended(checkout / file, text):
        assert rules_to_run(*done, root=checkout) == expected


def test_photos_and_the_work_that_is_kept(done, photo, tmp_path):
    folder, settings = done
    photos, stages = folder / "photos", folder / "results" / "stages" / "recognizer"
    copy(photo(15, 1), folder / "test" / "stranger.png")
    assert rules_to_run(folder, settings) == {"align", "embed", "evaluate", "report"}
    (folder / "test" / "stranger.png").unlink()
    for change, undo in (
        (
            lambda: copy(photo(1, 3), photos / "p1/deep/3.png"),
            lambda: shutil.rmtree(photos / "p1/deep"),
        ),
        (
            lambda: (photos / "p2").rename(photos / "q2"),
            lambda: (photos / "q2").rename(photos / "p2"),
        ),
        (
            lambda: (photos / "p2").rename(tmp_path / "p2"),
            lambda: (tmp_path / "p2").rename(photos / "p2"),
        ),
    ):
        change()
        assert rules_to_run(folder, settings) == PERSON
        undo()
    assert rules_to_run(folder, settings) == set()

    copy(photo(4, 1), photos / "p1" / "1.png")
    (photos / "p3").rename(tmp_path / "p3")
    snakemake(folder, settings)
    for rule in ("align", "embed", "generate"):
        (log,) = stages.glob(f"logs/{rule}/photos*.log")
        assert "1 computed, 1 kept" in log.read_text()
    assert set(read_column(stages.glob("align/photos*.h5"), "name")) == {"p1", "p2"}
    assert len(set(read_column(stages.glob("generate/*.h5"), "key"))) == 2
    rows = identify(folder / "results/model.h5", photo(1, 2), photo(3, 2), photo(4, 2))
    assert [row["name"] for row in rows] == ["", "", "p1"]

    snakemake(tmp_path / "scratch", settings)
    assert_same_model(folder, tmp_path / "scratch")


@pytest.mark.parametrize("result", ["model.h5", "report.html"])
def test_a_result_asked_for_by_name_is_not_stale(done, result):
    changed = done[1] | {"false_accept_rate": 0.2}
    assert "rule calibrate:" in snakemake(done[0], changed, f"results/{result}", "-n").stdout


def test_an_abandoned_run_leaves_no_faces_behind(done, photo):
    folder, settings = done
    snakemake(folder, settings)
    visitor = copy(photo(9, 1), folder / "photos" / "visitor.png")
    snakemake(folder, settings, "--until", "align", "--no-hooks")
    assert "visitor" in read_column(folder.glob("results/stages/*/align/*.h5"), "name")
    visitor.unlink()
    snakemake(folder, settings)
    assert "visitor" not in read_column(folder.glob("results/stages/*/align/*.h5"), "name")


def test_a_failed_rerun_leaves_the_last_model_and_is_not_taken_for_done(done):
    folder, settings = done
    snakemake(folder, settings)
    before = (folder / "results/model.h5").read_bytes()
    changed = settings | {"false_accept_rate": 0.1}
    assert (
        "No space left"
        in snakemake(folder, changed, status=1, site=failing("calibrate", folder)).stderr
    )
    assert (folder / "results/model.h5").read_bytes() == before
    assert rules_to_run(folder, changed) == END
    assert rules_to_run(folder, changed, "results/model.h5") == {"calibrate"}


@pytest.mark.parametrize("rule", ["generate", "verify"])
def test_what_follows_a_failed_job_is_not_taken_for_done(done, rule):
    folder, settings = done
    snakemake(folder, settings, "results/model.h5")
    change = {"generate": {"strengths": [0.3]}, "verify": {"top_k": 1}}[rule]
    changed = merged(settings, {rule: change})
    snakemake(folder, changed, status=1, site=failing(rule, folder))
    assert rules_to_run(folder, changed, "results/model.h5") >= {rule, "finetune", "calibrate"}


def test_rows_of_another_runtime_are_not_mixed_in(done, photo):
    folder, settings = done
    snakemake(folder, settings, "results/model.h5")
    site = folder / "upgraded"
    copy(ROOT / "README.md", site / "openvino-9999.dist-info" / "METADATA").write_text(
        "Metadata-Version: 2.1\nName: openvino\nVersion: 9999\n"
    )
    table = "results/stages/recognizer/embed/photos-1of1.h5"
    assert rules_to_run(folder, settings, "results/model.h5", site=site) == set()
    newcomer = copy(photo(10, 1), folder / "photos" / "newcomer.png")
    snakemake(folder, settings, table, site=site)
    newcomer.unlink()
    for rule in ("align", "embed"):
        (log,) = folder.glob(f"results/stages/*/logs/{rule}/photos*.log")
        assert " 0 kept" in log.read_text()


def test_two_runs_share_a_cache_and_a_killed_one_carries_on(tmp_path, settings, sample, work):
    own = merged(settings, {"train_vae": {"steps": 5}})
    file = config_file(tmp_path / "settings.yaml", own)
    first, second = (
        [*FEWFACE, "enroll", sample / "photos", "-o", tmp_path / name, "--configfile", file]
        for name in ("first", "second")
    )
    assert kill_after(first, lambda: any((tmp_path / "first").glob("results/stages/*/align/*.h5")))
    with subprocess.Popen(list(map(os.fspath, first)), stdout=subprocess.DEVNULL) as other:
        fewface(*second[3:])
    assert other.returncode == 0
    assert_same_model(tmp_path / "first", tmp_path / "second")


def test_rows_are_kept_across_shards_but_not_across_methods(tmp_path):
    def make(file, method, keys):
        asked = []

        def compute(missing):
            asked.extend(keys[index] for index in missing)
            return (
                {"value": np.full(len(key), ord(key[0])), "text": [key] * len(key)} for key in asked
            )

        update_table(tmp_path / file, Method(method), keys, compute)
        assert list(read_column([tmp_path / file], "text")) == [k for k in keys for _ in k]
        assert list(read_column([tmp_path / file], "value")) == [ord(c) for k in keys for c in k]
        return asked

    assert make("1.h5", "old", ["a", "bb", "c"]) == ["a", "bb", "c"]
    assert make("2.h5", "old", ["d"]) == ["d"]
    assert make("3.h5", "old", ["c", "ee", "bb", "d"]) == ["ee"]
    assert make("4.h5", "new", ["a"]) == ["a"]
