"""The low-shot paper: its sets, its scoring, and every arm at a tiny size."""

import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pictures import copy
from support.running import ROOT, rows_of, rules_to_run, snakemake

from fewface.backbones.registry import BACKBONES
from fewface.config import load_config, merged
from fewface.errors import UsageError
from fewface.papers.lowshot import methods
from fewface.papers.lowshot.end_to_end import best_validated
from fewface.papers.lowshot.frozen import fill_up
from fewface.papers.lowshot.scoring import ClassLabels
from fewface.papers.lowshot.splits import Split
from fewface.photos.listing import Labelled
from fewface.photos.photo_set import PhotoSet
from fewface.tables import write_table
from fewface.workflow import photo_sets

OVERLAY = {"overlay": "paper-lowshot.yaml"}
SHAPES = load_config().paper_lowshot.shapes


def listing(counts):
    return [
        Labelled(f"p{person}", f"/photos/p{person}/{number}.jpg")
        for person, count in enumerate(counts)
        for number in range(count)
    ]


def names(*groups):
    return {photo.name for group in groups for photo in group}


def table(folder, name):
    return rows_of((folder / "results" / "paper-lowshot" / name).read_text())


@given(
    st.lists(st.integers(50, 70), min_size=9, max_size=30),
    st.lists(st.integers(15, 70), min_size=10, max_size=20),
    st.lists(st.integers(1, 14), max_size=20),
    st.integers(0, 99),
)
def test_nothing_that_is_tested_on_is_trained_on_or_chosen_on(many, some, few, seed):
    photos = listing(many + some + few)
    splits, validations = (
        [Split(SHAPES, seed, purpose, number).roles(photos) for number in range(3)]
        for purpose in ("split", "validation")
    )
    reported = [*splits, Split(SHAPES, seed, "larger").roles(photos)]
    everything = reported + validations
    tested = {photo for roles in reported for photo in roles["test"]}
    assert not tested & {p for roles in everything for p in roles["reference"] + roles["enrolled"]}
    assert not tested & {photo for roles in validations for photo in roles["test"]}
    assert not names(*(r["reference"] for r in everything)) & names(
        *(r["enrolled"] for r in everything)
    )
    for roles in validations:
        assert not set(roles["test"]) & {*roles["reference"], *roles["enrolled"]}


def test_splits_have_the_stated_shape_and_differ():
    photos = listing([60] * 12 + [25] * 20 + [16] * 30 + [7] * 30 + [5] * 50)
    splits = [Split(SHAPES, 0, "split", number).roles(photos) for number in range(5)]
    for roles in splits:
        sizes = [sorted(Counter(p.name for p in group).values()) for group in roles.values()]
        assert sizes == [[40] * 9, [5] * 5, [10] * 14]
    assert len(names(*(roles["enrolled"] for roles in splits))) == 25
    assert len({frozenset(roles["reference"]) for roles in splits}) > 1
    larger = Split(SHAPES, 0, "larger").roles(photos[::-1])
    assert (len(names(larger["reference"])), len(names(larger["enrolled"]))) == (32, 50)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([60] * 8 + [16] * 30, "9 base people with 50 photos each, and 8 are left"),
        ([60] * 9 + [14] * 30, "5 novel people with 15 photos each, and 0 are left"),
        ([60] * 16, "5 more for validation with 6 photos each, and 2 are left"),
        ([1] * 100, "9 base people with 50 photos each, and 0 are left"),
    ],
)
def test_too_few_photos_are_refused_with_the_counts(counts, message):
    with pytest.raises(UsageError, match=message):
        Split(SHAPES, 0, "split").roles(listing(counts))


@pytest.mark.parametrize(
    "counts", [[50] * 19, [50] * 9 + [15] * 5 + [6] * 5, [60] * 30 + [8] * 40, [99] * 200]
)
def test_any_folder_with_enough_photos_can_be_cut(counts):
    for purpose in ("split", "validation"):
        roles = Split(SHAPES, 0, purpose, 3).roles(listing(counts))
        assert [len(names(group)) for group in roles.values()] == [9, 5, 14]


def test_a_faceless_photo_is_a_miss_and_a_copy_of_a_training_photo_is_left_out(tmp_path):
    tables = {"base": ("zz", "12"), "novel": ("a", "3"), "test": ("zzzaaa", "451678")}
    for role, (people, digests) in tables.items():
        write_table(tmp_path / role, [{"name": list(people), "digest": list(digests)}])
    labels = ClassLabels(*([tmp_path / role] for role in tables))
    found, guessed = np.array([0, 1, 2, 3, 4]), np.array([0, 1, 0, 1, 1])
    scores = labels.score(np.array([0, 0, 1]), np.array([0, 1, 1]), found, guessed)
    assert scores["train"] == {"base": [50], "novel": [100]}
    assert scores["test"] == {"base": [50], "novel": [pytest.approx(200 / 3)]}


def test_people_are_filled_up_from_their_photos_by_turns():
    assert fill_up(np.array([7, 7, 8, 9, 9, 9, 9, 9, 9]), 5).tolist() == [0, 1, 0, 2, 2, 2, 2]


def test_the_best_arm_is_the_most_accurate_over_all_validation_people():
    def outcome(backbone, base, novel):
        scores = {"train": None, "test": {"base": [base] * 9, "novel": [novel] * 5}}
        return {"backbone": backbone, "scores": [("", 0, scores)]}

    backbones = [BACKBONES["convnet"], BACKBONES["resnet10"]]
    first = [outcome("convnet", 50, 90), outcome("resnet10", 80, 50)]
    second = [outcome("convnet", 90, 90), outcome("resnet10", 80, 80)]
    assert best_validated(backbones, first).name == "resnet10"
    assert best_validated(backbones, first + second).name == "convnet"


@pytest.fixture(scope="module")
def paper(tmp_path_factory, photo, facenet_weights):
    folder = tmp_path_factory.mktemp("lowshot")
    for person, count in enumerate([10] * 3 + [5] * 5, 1):
        for number in range(1, count + 1):
            copy(photo(person, number), folder / f"people/p{person}/{number}.png")
    shapes = {"base_people": 2, "novel_people": 2, "base_photos": 6, "novel_photos": 2}
    return folder, {
        "backbone": "facenet-casia",
        "weights": facenet_weights,
        "photos": folder / "people",
        "train_backbone": {"side": 32, "most_steps": 30, "batch_size": 16},
        "train_vae": {"steps": 3, "batch_size": 8},
        "hallucination": {"steps": 10},
        "paper_lowshot": {
            "splits": 1,
            "shapes": shapes | {"test_photos": 3, "least_base_photos": 8},
            "shots": [1, 2],
            "training": {"side": 32, "epochs": 4, "batch_size": 8},
            "jittered_copies": 2,
            "classifier_steps": 50,
            "sweep_clusters": [5, 10],
            "sweep_examples": [10, 20],
        },
    }


@pytest.fixture(scope="module")
def finished(paper):
    snakemake(*paper, **OVERLAY)
    return paper


def test_every_arm(finished):
    folder, _ = finished
    rows = table(folder, "ablation.csv")
    ablation = {(row["method"], row["classes"]): row for row in rows}
    assert len(rows) == len(ablation) == 3 * 28
    assert all(0 <= float(row[part]) <= 100 for row in rows for part in ("train", "percent"))
    published = {key: row["paper"] for key, row in ablation.items() if row["paper"]}
    assert len(published) == 10
    assert published["ResNet-10 end to end with jitter", "novel"] == "38.7"
    assert published["ResNet-10: linear + hallucination to 10 from 10 clusters", "both"] == "62.14"
    assert [ablation["ResNet-10 end to end", c]["competing"] for c in methods.CLASS_SETS] == [
        *"224"
    ]
    for (method, classes), row in ablation.items():
        if method.startswith("pretrained") or (row["best"], classes) == ("True", "both"):
            assert float(row["percent"]) > 65, method  # chance is 25

    (best,) = {row["method"] for row in rows if row["best"] == "True"}
    tried = {r["method"]: float(r["percent"]) for r in table(folder, "validation.csv")[2::3]}
    assert (len(tried), tried[best]) == (2, max(tried.values()))
    for row in (row for row in table(folder, "gains.csv") if not row["shots"]):
        ours, control = (
            ablation[row[key], row["classes"]]["percent"] for key in ("method", "over")
        )
        assert math.isclose(float(row["percent"]), float(ours) - float(control), abs_tol=0.02)
    sweep = {(row["clusters"], row["examples"]): row for row in table(folder, "sweep.csv")}
    assert [row["paper"] for row in sweep.values()] == ["28.5", "24.7", "40.8", ""]
    larger = table(folder, "larger_set.csv")
    assert {(row["shots"], row["people"]) for row in larger if row["classes"] == "both"} == {
        ("1", "5"),
        ("2", "5"),
    }
    page = (folder / "results/paper-lowshot/report.html").read_text()
    assert page.count("data:image/png") == 7


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"hallucination": {"clusters": 4}}, {"frozen_features"}),
        ({"paper_lowshot": {"jittered_copies": 3}}, {"end_to_end"}),
        ({"paper_lowshot": {"sgm_weight": 1}}, {"train_backbone", "embed", "frozen_features"}),
    ],
)
def test_a_setting_reruns_only_its_arms(finished, changes, rules):
    folder, settings = finished
    assert rules_to_run(folder, merged(settings, changes), **OVERLAY) == rules | {"lowshot_report"}


def test_without_pretrained_weights_nothing_is_downloaded(paper, tmp_path):
    rules = rules_to_run(tmp_path, paper[1] | {"backbone": "resnet10", "weights": None}, **OVERLAY)
    assert "train_backbone" in rules
    assert not rules & {"fetch", "backbone"}


def test_the_vaes_own_photos_are_checked_against_the_test_photos(paper, tmp_path):
    planned = snakemake(tmp_path, paper[1] | {"vae_photos": paper[1]["photos"]}, "-n", **OVERLAY)
    inputs = re.findall(r"rule frozen_features:\n.*?input: (.*?)\n", planned.stdout, re.S)
    edited = [files for files in inputs if "/generate/" in files]
    assert len(edited) == 2
    assert all("/align/vae_photos-1of1.h5" in files for files in edited)


def test_sets_cut_from_the_download_follow_the_code_that_cuts_them(monkeypatch):
    def states():
        monkeypatch.setenv(photo_sets.PLAN, "{}")
        return photo_sets.shard_states.__wrapped__("test", downloaded, 2000)

    downloaded = PhotoSet(ROOT, protocol=Split(SHAPES, 0, "split"), role="test", dataset="lfw")
    before, read = states(), []
    monkeypatch.setattr(photo_sets, "with_imports", lambda file: read.append(file.name))
    assert (states() != before, read) == (True, ["splits.py"])


def test_its_rules_pass_the_linter(paper):
    linted = snakemake(*paper, "--lint", "text", overlay="paper-lowshot.yaml")
    assert "Congratulations" in linted.stderr
