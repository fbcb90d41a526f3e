"""What a family does: enrol children, add photos, and misfile one."""

from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.bench import Bench, print_table
from benchmarks.collection import Collection, Trial, rates
from benchmarks.hard_faces import DRAWS, SETS, halves, hard_photos, people_of
from fewface.tables import read_column

CHILDREN, PAIRS = 8, 1000


def children(bench: Bench) -> None:
    adults, folder = people_of(bench, "profile"), bench.data / "fairface" / "groups"
    young = {name: sorted(map(str, (folder / name).iterdir())) for name in ("age-0-2", "age-3-9")}
    files = [file for own in (*adults, *young.values()) for file in own]
    collection, rows = Collection.of(bench, "children", files), []
    for name, photos in {"none": [], **young}.items():
        runs = []
        for draw in range(DRAWS):
            random = np.random.default_rng(draw)
            enrolled = [adults[person] for person in random.choice(len(adults), 7, replace=False)]
            added = [[file] for file in random.permutation(photos)[:CHILDREN]]
            trial = Trial([own[:1] for own in enrolled] + added, [own[1:] for own in enrolled])
            runs.append(collection.outcomes(trial))
        rows.append({"eight children added": name} | rates(runs))
    print_table("Seven adults named", rows)

    # FG-NET names its photos by age.
    ages, collection, rows = inputs.people_in(bench.data / "hard" / "ages"), hard_photos(bench), []
    for low, high in ((0, 2), (3, 9), (10, 19), (20, 99)):
        own = ([f for f in photos if low <= int(Path(f).stem[:2]) <= high] for photos in ages)
        people = [photos for photos in own if len(photos) > 1]
        runs = [collection.outcomes(trial) for trial in halves(people)]
        counts = {"people": len(people), "probes": sum(map(len, people)) - len(people)}
        rows.append({"ages": f"{low} to {high}"} | counts | rates(runs))
    print_table("Enrolled from their first photo in a span of ages, and tried within it", rows)


def more_photos(bench: Bench) -> None:
    """Half of a gallery of 20 get two more photos, drawn at random."""
    collection, random, rows = hard_photos(bench), np.random.default_rng(0), []
    for name in SETS:
        people, runs = people_of(bench, name), {}
        for _ in range(DRAWS):
            drawn = (people[person] for person in random.choice(len(people), 20, replace=False))
            own = [[first, *random.permutation(rest)] for first, *rest in drawn]
            before, after = (
                [p[:1] for p in own],
                [p[:3] for p in own[:10]] + [p[:1] for p in own[10:]],
            )
            theirs = {
                "those": [p[3:] for p in own[:10]],
                "the others": [[]] * 10 + [p[1:] for p in own[10:]],
            }
            for who, probes in theirs.items():
                for when, gallery in (("before", before), ("after", after)):
                    found = collection.outcomes(Trial(gallery, probes))
                    runs.setdefault(f"{who}, {when}", []).append(found)
        rows.append({"set": name} | {label: rates(each)["fewface"] for label, each in runs.items()})
    print_table("Named, when ten of twenty people get two more photos", rows)

    ages = inputs.people_in(bench.data / "hard" / "ages")
    trials = halves([[own[0], own[-1], *own[1:-1]] for own in ages], photos=2)
    print_table(
        "Enrolled from their youngest and oldest photos",
        [rates([collection.outcomes(t) for t in trials])],
    )


def two_in_a_folder(bench: Bench) -> None:
    random = np.random.default_rng(0)
    ages, adults = people_of(bench, "ages"), people_of(bench, "profile")
    kinds = {
        "one person of ages": [pair for own in ages for pair in combinations(own, 2)],
        "two people of ages": list(combinations([own[0] for own in ages], 2)),
        "two adults of profile": list(combinations([own[0] for own in adults], 2)),
    }
    rows = []
    for index, (kind, pairs) in enumerate(kinds.items()):
        pairs = pairs if index == 0 else random.permutation(pairs)[:PAIRS]
        links = {
            f"{n}/{side}.jpg": f for n, pair in enumerate(pairs) for side, f in enumerate(pair)
        }
        photos = inputs.linked(bench.work / f"pairs-{index}-photos", links)
        run = bench.run(f"pairs-{index}", photos=str(photos), generate={"kinds": []})
        shards = run.shards()
        names, doubts = read_column(shards.faces, "name"), read_column(shards.choices, "doubt")
        refused = {name for name, doubt in zip(names, doubts, strict=True) if "plainly" in doubt}
        flagged = set(names[doubts != ""]) - refused
        shares = {
            "refused": 100 * len(refused) / len(pairs),
            "flagged": 100 * len(flagged) / len(pairs),
        }
        rows.append({"a folder with two photos of": kind, "folders": len(pairs)} | shares)
    print_table("Two photos alone in a folder", rows)
