"""The tune stage: which recipe does best in one-shot episodes drawn from the reference people."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fewface.arrays import Floats
from fewface.augment.kinds import COVERS, KINDS, LEARNT
from fewface.evaluate.episodes import Episodes
from fewface.evaluate.metrics import mean_and_interval
from fewface.evaluate.recipes import Recipe
from fewface.progress import track

THRESHOLDS_TRIED = (0.6, 0.8, 1.2)  # times the distance that is measured on the reference people
SETTINGS_TRIED = (
    ("finetune", "variant_share", (0.15, 0.3, 0.5, 0.7)),
    ("finetune", "steps", (0, 10, 100)),
    ("finetune", "whitening", (0.0, 0.33, 1.0)),
)


def search(episodes: Episodes, start: Recipe) -> tuple[list[dict[str, Any]], Recipe]:
    """One question at a time, each from the best answer so far. Returns the rows and the winner.

    A recipe takes the lead only if the interval of its gain lies above zero. Otherwise the
    search would chase noise, and every run would name another winner.
    """
    tried: dict[Recipe | None, str] = {None: "baseline", start: "the present settings"}

    def best(question: str, leader: Recipe, recipes: Iterable[Recipe]) -> Recipe:
        better = [leader]
        for recipe in track(list(dict.fromkeys(recipes)), f"tune: {question}"):
            tried.setdefault(recipe, question)
            if _gain(episodes, recipe, leader)[1] > 0:
                better.append(recipe)
        return max(better, key=lambda recipe: _sum_of(episodes.merit(recipe))[0])

    def using(recipe: Recipe, kinds: Iterable[str]) -> Recipe:
        return replace(recipe, kinds=tuple(kind for kind in KINDS if kind in set(kinds)))

    families = [(), *((kind,) for kind in KINDS), COVERS, ("classical", "residual"), KINDS]
    lead = best("kinds", start, (using(start, kinds) for kinds in families))
    for _ in KINDS:
        before = lead
        lead = best(
            "one kind more or less", lead, [using(lead, {*lead.kinds} ^ {k}) for k in KINDS]
        )
        if lead == before:
            break
    ranks = [(1, "nearest"), (3, "nearest"), (3, "farthest"), (None, "nearest")]
    if set(lead.kinds) & set(LEARNT):
        lead = best(
            "which to keep",
            lead,
            [lead.changing("verify", top_k=k, keep=keep) for k, keep in ranks],
        )
    limits = [None, *(min(2, round(each * episodes.same_person, 2)) for each in THRESHOLDS_TRIED)]
    lead = best("threshold", lead, [lead.changing("verify", threshold=each) for each in limits])
    for section, key, values in SETTINGS_TRIED:
        lead = best(key, lead, [lead.changing(section, **{key: value}) for value in values])
    none = using(start, ())
    return [_row(episodes, why, each, none, each == lead) for each, why in tried.items()], lead


def _gain(episodes: Episodes, recipe: Recipe | None, over: Recipe) -> tuple[float, float, float]:
    pairs = zip(episodes.merit(recipe), episodes.merit(over), strict=True)
    return _sum_of([ours - theirs for ours, theirs in pairs])


def _sum_of(terms: list[Floats]) -> tuple[float, float, float]:
    """The sum of the means of independent samples, and its 95% interval."""
    intervals = [mean_and_interval(term) for term in terms]
    total = sum(mean for mean, _, _ in intervals)
    reach = math.hypot(*(high - mean for mean, _, high in intervals))
    return total, total - reach, total + reach


def _row(
    episodes: Episodes, question: str, recipe: Recipe | None, none: Recipe, won: bool
) -> dict[str, Any]:
    (rank_1, dir_at_1), (covered_rank_1, covered_dir) = (
        rates.mean(0) for rates in episodes.run(recipe)
    )
    merit, low, high = _sum_of(episodes.merit(recipe))
    gain, gain_low, gain_high = _gain(episodes, recipe, none)
    row = {
        "question": question,
        "kinds": " ".join(recipe.kinds) or "none" if recipe else "plain cosine",
    }
    if recipe:
        row |= recipe.verify.model_dump() | recipe.finetune.model_dump(
            exclude={"learning_rate", "scale"}
        )
    return row | {
        "rank_1": rank_1,
        "dir_at_1": dir_at_1,
        "covered_rank_1": covered_rank_1,
        "covered_dir_at_1": covered_dir,
        "merit": merit,
        "low": low,
        "high": high,
        "gain_over_none": gain,
        "gain_low": gain_low,
        "gain_high": gain_high,
        "winner": won,
    }
