"""Accuracy on lfw-open, on small galleries of other kinds of photo, and on covered faces.

Beside fewface stand the plain cosine baseline, and each peer with its own defaults.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

from benchmarks import disguises
from benchmarks.bench import Bench, Run, print_table
from fewface.arrays import Floats, Ints, Pixels, unit
from fewface.config import load_config
from fewface.evaluate.baseline import baseline_scores
from fewface.evaluate.metrics import STRANGER, Outcomes, truth_of
from fewface.faces.align import prominence
from fewface.faces.mtcnn import Detector
from fewface.faces.pyramid import Pyramid
from fewface.files import read_json
from fewface.photos.datasets import ORL, unpack_sample
from fewface.photos.listing import list_people
from fewface.photos.reading import read
from fewface.recognize.calibration import Evidence
from fewface.recognize.head import Head, finetune
from fewface.records import load_record
from fewface.runtime.network import Hardware
from fewface.tables import read_column

PEER_LIMITS = {"facenet-pytorch": 1.1, "face_recognition": 0.6}  # their customary L2 distances
GALLERIES = {1: 200, 5: 100, 20: 40, 250: 10}  # how many are drawn of each size
COVERED_PROBES = 500


@dataclass
class Collection:
    """A finished run, from which any subset of the people can be enrolled again."""

    bench: Bench
    run: Run

    def __post_init__(self) -> None:
        self.enrolled, self.test = self.run.shards(), self.run.shards("test_")
        self.head, self.variants = (
            load_record(self.run.paths("head")[0], Head),
            list(self.enrolled.kept()),
        )
        self.singles, self.truth = (
            self.test.singles(),
            truth_of(self.test.photos, self.enrolled.photos.names),
        )
        self.gallery_files, self.test_files = (
            list(read_column(each.faces, "photo")[each.photos.rows])
            for each in (self.enrolled, self.test)
        )
        names = read_column(self.test.faces, "name")
        self.faceless = np.delete(names, self.test.photos.rows)

    @cached_property
    def peers(self) -> dict[str, tuple[Floats, Floats]]:
        return {
            tool: tuple(
                self.bench.peer_embeddings(tool, f) for f in (self.gallery_files, self.test_files)
            )
            for tool in _tools(self.bench)
        }

    def outcomes(self, people: Ints, tests: Ints) -> dict[str, Outcomes]:
        """`people` have one photo each. Everyone else among the `tests` is a stranger."""
        photos, settings = self.enrolled.photos.where(people), load_config()
        gallery = finetune(
            self.head, photos, [batch.of(people) for batch in self.variants], settings.finetune
        )
        threshold = Evidence.gather(gallery, photos).calibrate(settings.false_accept_rate).threshold
        vectors, known = self.test.photos.vectors[tests], np.isin(self.truth[tests], people)
        truth = np.where(known, np.searchsorted(people, self.truth[tests]), STRANGER)
        ours = gallery.settled_scores(self.singles[tests], vectors.__getitem__, threshold)
        found = {
            "fewface": Outcomes.of(ours, truth, threshold),
            "plain cosine": Outcomes.of(baseline_scores(photos, vectors), truth, 1 - 1.1**2 / 2),
        }
        for tool, (enrolled, tested) in self.peers.items():
            found[tool] = _nearest(enrolled[people], tested[tests], truth, PEER_LIMITS[tool])
        missed = int(np.isin(self.faceless, photos.names).sum())
        return {system: each.with_faceless(missed, 0) for system, each in found.items()}

    def galleries(self, label: str, people: Ints, tests: Ints) -> list[dict]:
        rows, random = [], np.random.default_rng(0)
        for size, count in GALLERIES.items():
            if size < len(people):
                drawn = (np.sort(random.choice(people, size, replace=False)) for _ in range(count))
                runs = [self.outcomes(chosen, tests) for chosen in drawn]
                rows.append(
                    {"photos": label, "people": size}
                    | {s: _rates([r[s] for r in runs]) for s in runs[0]}
                )
        return rows


def _tools(bench: Bench) -> list[str]:
    return [
        tool for tool in PEER_LIMITS if tool != "face_recognition" or bench.face_recognition_python
    ]


def _nearest(enrolled: Floats, tested: Floats, truth: Ints, limit: float) -> Outcomes:
    squared = (tested**2).sum(1)[:, None] + (enrolled**2).sum(1) - 2 * tested @ enrolled.T
    scores = np.nan_to_num(-np.sqrt(squared.clip(0)), nan=-8)
    found = Outcomes.of([(slice(None), scores)], truth)
    rank = np.where(np.isnan(tested[:, 0]), len(enrolled) + 1, found.rank)
    return Outcomes(found.is_probe, rank, found.best, found.best > -limit)


def _rates(runs: Sequence[Outcomes]) -> str:
    accepts = np.mean([run.named[~run.is_probe].mean() for run in runs])
    named = np.concatenate([(run.named & (run.rank == 1))[run.is_probe] for run in runs]).mean()
    return f"{100 * accepts:.1f} / {100 * named:.0f}"


def _copies(folder: Path, files: Sequence[str], change: Callable[[Pixels], Pixels]) -> str:
    for file in map(Path, files):
        copy = folder / file.parent.name / f"{file.stem}.png"
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(change(read(file).pixels)).save(copy, compress_level=1)
    return str(folder)


def open_set(bench: Bench, lfw: Collection) -> None:
    columns = ("rank_1", "dir_at_1", "coverage_at_99", "named", "misnamed", "false_accepts")
    measured = read_json(lfw.run.folder / "results" / "metrics.json")["test"]
    figures = {"fewface": measured["fewface"], "plain cosine": measured["baseline"]}
    everyone = lfw.outcomes(np.arange(len(lfw.gallery_files)), np.arange(len(lfw.test_files)))
    figures |= {tool: everyone[tool].summary() for tool in lfw.peers}
    print_table(
        "lfw-open", [{"system": s} | {c: each[c] for c in columns} for s, each in figures.items()]
    )


def small_galleries(bench: Bench, lfw: Collection) -> None:
    def own_folders(
        name: str, first: Sequence[str], rest: Sequence[str], change: Callable
    ) -> list[dict]:
        photos, test = (
            _copies(bench.work / f"{name}-{k}", f, change)
            for k, f in (("photos", first), ("test", rest))
        )
        made = Collection(bench, bench.run(name, photos=photos, test=test))
        return made.galleries(
            name, np.arange(len(made.gallery_files)), np.arange(len(made.test_files))
        )

    if not (bench.work / "sample").exists():
        unpack_sample(ORL.fetch(), bench.work / "sample")
    orl = [photo.path for photo in list_people(bench.work / "sample")]
    firsts = [path for path in orl if Path(path).stem == "01"]
    rows = own_folders("orl", firsts, sorted(set(orl) - set(firsts)), np.copy)

    # Of four clusters of LFW's people, the tightest that can fill a gallery of 250.
    faces, (loners,) = lfw.enrolled.photos.vectors, np.nonzero(lfw.truth == STRANGER)
    clusters = KMeans(4, n_init=3, random_state=0).fit(faces)
    large = [k for k in range(4) if (clusters.labels_ == k).sum() > 260]
    tightest = max(large, key=lambda k: np.linalg.norm(unit(faces[clusters.labels_ == k]).mean(0)))
    (people,) = np.nonzero(clusters.labels_ == tightest)
    alike = loners[clusters.predict(lfw.test.photos.vectors[loners]) == tightest]
    tests = np.sort(np.r_[np.nonzero(np.isin(lfw.truth, people))[0], alike])
    rows += lfw.galleries("look-alikes", people, tests)

    def spoil(pixels: Pixels) -> Pixels:
        return cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 2)

    files = [lfw.gallery_files[i] for i in people], [lfw.test_files[i] for i in tests]
    rows += own_folders("grey-blurred-look-alikes", *files, spoil)
    print_table("Random galleries: false accepts / named, in percent", rows)


def covered(bench: Bench, lfw: Collection) -> None:
    from fewface import Recognizer

    random, detector = np.random.default_rng(0), Detector(Hardware.choose())
    recognizer = Recognizer.load(lfw.run.folder / "results" / "model.h5")
    probes = np.sort(
        random.choice(np.nonzero(lfw.truth != STRANGER)[0], COVERED_PROBES, replace=False)
    )
    files, truth, names = [lfw.test_files[i] for i in probes], lfw.truth[probes], recognizer.names
    rows = []
    for label, cover in (
        ("bare", None),
        ("eyes", disguises.cover_eyes),
        ("mouth", disguises.cover_mouth),
    ):

        def disguise(pixels: Pixels, cover: Callable | None = cover) -> Pixels:
            (found,) = detector.detect([Pyramid(pixels)], [30])
            face = max(found, key=lambda one: prominence(one, *pixels.shape[1::-1]), default=None)
            return cover(pixels, face.landmarks, random) if cover and face else pixels

        paths = files
        if cover:
            folder = Path(_copies(bench.work / f"covered-{label}", files, disguise))
            paths = [str(folder / Path(f).parent.name / f"{Path(f).stem}.png") for f in files]
        hits: dict[str, list[bool]] = {"fewface": [], "plain cosine": []}
        for result, person in zip(
            recognizer.identify_many(paths, True, sightings=True), truth, strict=True
        ):
            if result.matches and result.sighting:
                ((_, scores),) = baseline_scores(lfw.enrolled.photos, result.sighting.vectors)
                hits["fewface"].append(result.matches[0].nearest == names[person])
                hits["plain cosine"].append(scores.argmax() == person)
        for tool, (enrolled, tested) in lfw.peers.items():
            vectors = bench.peer_embeddings(tool, paths) if cover else tested[probes]
            hits[tool] = list(_nearest(enrolled, vectors, truth, 0).rank == 1)
        rows.append(
            {"covered": label}
            | {system: 100 * sum(each) / len(paths) for system, each in hits.items()}
        )
    print_table(f"Rank-1 on {COVERED_PROBES} of lfw-open's probes", rows)


PARTS = {"open-set": open_set, "small-galleries": small_galleries, "covered": covered}

if __name__ == "__main__":
    bench = Bench.from_arguments(__doc__, PARTS)
    lfw = Collection(bench, bench.run("lfw-open", protocol="lfw-open"))
    for part in bench.parts:
        PARTS[part](bench, lfw)
