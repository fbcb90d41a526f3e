"""Result tables: ours beside the paper's, and the page that shows them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fewface.evaluate.metrics import mean_and_interval
from fewface.files import atomic
from fewface.report.figures import data_uri
from fewface.report.page import render
from fewface.spreadsheets import write_csv

Row = dict[str, Any]


class Table(NamedTuple):
    file: str
    caption: str
    rows: Sequence[Mapping[str, Any]]


class Picture(NamedTuple):
    file: str
    caption: str
    png: bytes


def measured(
    values: Iterable[float], paper: float | None, least: float = 0, over: str = "runs"
) -> Row:
    """The mean of some percentages and its 95% interval, which one run does not have."""
    runs = list(values)
    mean, low, high = (round(min(max(x, least), 100), 2) or 0.0 for x in mean_and_interval(runs))
    interval = {"low": low, "high": high} if len(runs) > 1 else {"low": None, "high": None}
    return {"percent": mean, **interval, over: len(runs), "paper": paper}


def publish(
    page: Path, title: str, note: str, tables: Sequence[Table], pictures: Sequence[Picture]
) -> None:
    """Write the page, and each table and picture as a file beside it."""
    for table in tables:
        write_csv(page.with_name(table.file), table.rows)
    for picture in pictures:
        with atomic(page.with_name(picture.file)) as partial:
            partial.write_bytes(picture.png)
    shown = [(data_uri(picture.png), picture.caption) for picture in pictures]
    render(page, "paper.html", title=title, note=note, tables=tables, pictures=shown)
