"""`tune` and every arm of the paper, at a tiny size."""

import numpy as np
import pytest
import yaml
from support.pictures import copy, portrait, save
from support.running import rows_of, rules_to_run, snakemake

from fewface.config import load_config, merged
from fewface.photos.celeba import ATTRIBUTES


def table(path):
    return rows_of(path.read_text())


def test_tune_writes_its_best_recipe_as_an_overlay(tmp_path, settings, work, photo):
    for person in range(1, 9):
        copy(photo(person, 1), tmp_path / "bare" / f"{person}.png")
        masked = portrait(photo(person, 2))
        masked.paste("skyblue", (55, 175, 210, 245))
        save(masked, tmp_path / "covered" / f"{person}.png")
    real = {"bare_photos": tmp_path / "bare", "covered_photos": tmp_path / "covered"}
    small = {"tune": {"episodes": 2, "photos": 2, **real}, "hallucination": {"steps": 20}}
    snakemake(tmp_path, settings | small, "tune")
    rows = table(tmp_path / "results/tune/recipes.csv")
    (winner,) = (row for row in rows if row["winner"] == "True")
    assert {"plain cosine", "none", "classical", "residual", "eyes mouth"} <= {
        r["kinds"] for r in rows
    }
    assert float(winner["merit"]) >= float(rows[1]["merit"])  # the present settings
    assert float(winner["covered_rank_1"]) > 70  # chance is 25
    assert all(float(row["low"]) <= float(row["merit"]) <= float(row["high"]) for row in rows)
    overlay = load_config(yaml.safe_load((tmp_path / "results/tune/winner.yaml").read_text()))
    assert (" ".join(overlay.generate.kinds) or "none") == winner["kinds"]

    snakemake(tmp_path, merged(settings | small, {"tune": dict.fromkeys(real)}), "tune")
    drawn = table(tmp_path / "results/tune/recipes.csv")
    assert drawn[0]["rank_1"] == rows[0]["rank_1"]
    assert float(drawn[0]["covered_rank_1"]) > 70


@pytest.fixture(scope="module")
def paper(tmp_path_factory, photo, facenet_weights):
    """The sample laid out as LFW, and as CelebA with labels drawn at random."""
    folder = tmp_path_factory.mktemp("paper")
    for person, count in enumerate([3] * 6 + [10] * 2 + [1] * 14, 1):
        for number in range(1, count + 1):
            copy(photo(person, number), folder / f"lfw/p{person:02}/p{person:02}_{number:04}.png")
    lines, random = ["18", " ".join(ATTRIBUTES)], np.random.default_rng(0)
    for person in range(23, 41):
        copy(photo(person, 1), folder / f"celeba/img_align_celeba/{person}.png")
        lines.append(f"{person}.jpg " + " ".join(random.choice(["1", "-1"], 40)))
    (folder / "celeba/list_attr_celeba.txt").write_text("\n".join(lines))
    return folder, {
        "backbone": "facenet-casia",
        "weights": facenet_weights,
        "lfw": folder / "lfw",
        "celeba": folder / "celeba",
        "protocol_share": 1,
        "train_vae": {"steps": 3, "batch_size": 8},
        "generate": {"strengths": [1]},
        "triplet": {"photos_per_person": 2},
        "paper_vae": {"seeds": 2, "top_k": [5], "triplet_steps": 1},
    }


def test_every_arm_of_the_vae_paper(paper):
    folder, settings = paper
    snakemake(folder, settings, overlay="paper-vae.yaml")
    results = folder / "results" / "paper-vae"
    ablation = {(row["protocol"], row["arm"]): row for row in table(results / "ablation.csv")}
    assert len(ablation) == 15
    assert (ablation["lfw-open", "both"]["paper"], ablation["lfw-open", "both"]["runs"]) == (
        "96.47",
        "2",
    )
    assert ablation["lfw-open", "plain cosine"]["paper"] == ""
    for arm in (
        "none",
        "classical",
        "residual",
        "boundary",
        "fewface",
        "plain cosine after triplet loss",
    ):
        assert float(ablation["lfw-open", arm]["percent"]) > 80
    assert [row["paper"] for row in table(results / "sweep.csv")] == [
        "90.27",
        "95.36",
        "90.87",
        "95.43",
    ]
    passed = {row["kind"]: float(row["percent"]) for row in table(results / "verification.csv")}
    assert passed["whole"] < 50 < min(passed["residual"], passed["classical"])
    assert (results / "report.html").read_text().count("data:image/png") == 4


def test_the_threshold_reruns_only_verification_and_what_follows(paper):
    folder, settings = paper
    snakemake(folder, settings, overlay="paper-vae.yaml")
    changed = settings | {"verify": {"threshold": 0.9}}
    assert rules_to_run(folder, changed, overlay="paper-vae.yaml") == {
        "verify",
        "vae_arm",
        "vae_report",
    }


def test_arms_share_the_work_that_their_overlays_do_not_change(paper):
    folder, settings = paper
    snakemake(folder, settings, overlay="paper-vae.yaml")
    stages = folder / "results" / "stages"

    def arms(pattern):
        return {path.relative_to(stages).parts[0] for path in stages.glob(f"*/{pattern}")}

    assert arms("align/photos-*") == {"paper-vae", "paper-vae+lfw-1680"}
    assert arms("embed/photos-*") == arms("align/photos-*") | {"paper-vae+triplet"}
    assert arms("verify/photos-*") - arms("generate/photos-*") == {
        "paper-vae+farthest",
        "paper-vae+threshold-1.2",
    }


def test_the_papers_rules_pass_the_linter(paper):
    assert "Congratulations" in snakemake(*paper, "--lint", "text", overlay="paper-vae.yaml").stderr
