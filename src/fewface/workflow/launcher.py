"""`fewface enroll`: the same workflow, checked first, quiet, and safe to run again after a kill."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from fewface.config import load_config, merged, read_yaml
from fewface.errors import NOTICE, FewfaceError, UsageError
from fewface.files import WORKFLOW, cache_folder, write_json
from fewface.report.summary import summarise
from fewface.runtime.cards import visible_cards
from fewface.schema import Config

LOG_LINES_SHOWN = 25


def launch(photos: Path, work: Path, files: Sequence[Path], arguments: Sequence[str]) -> int:
    """Returns the exit status."""
    config, passed_on = _configure(photos, files, arguments)
    if work.exists() and not work.is_dir():
        raise UsageError(f"{work} is a file, where a folder is needed")
    state = work.resolve() / ".snakemake"
    state.mkdir(parents=True, exist_ok=True)
    os.environ["FEWFACE_CACHE"] = str(cache_folder())  # in case it is relative

    # The system frees this lock when its holder is killed. Snakemake's own would stay.
    lock = FileLock(state / "enroll.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise FewfaceError(f"another `fewface enroll` is running in {work.resolve()}") from None
    with lock:
        write_json(state / "enroll.json", config.model_dump(mode="json") | {"scale": None})
        gpus = max(1, len(visible_cards()))
        has_profile = any(argument.startswith("--profile") for argument in passed_on)
        options = [] if has_profile else ["--resources", f"gpu={gpus}", "--cores", "all"]
        if not (state / "metadata").exists():  # then nothing says what any results were made from
            options += ["--forcerun", "detector", "backbone"]
        command = [sys.executable, "-m", "snakemake", "--configfile", str(state / "enroll.json")]
        command += [*options, "--snakefile", str(WORKFLOW / "Snakefile")]
        command += ["--directory", str(work.resolve()), "--nolock", *passed_on]
        if passed_on:  # whoever talks to Snakemake wants its answer
            return subprocess.run(command, check=False).returncode
        with (state / "enroll.log").open("w+", encoding="utf-8", errors="replace") as log:
            model = work / "results" / "model.h5"
            status = subprocess.run(command, stderr=log, check=False).returncode
            log.seek(0)
            lines = log.read().splitlines()
            for notice in dict.fromkeys(line for line in lines if line.startswith(NOTICE)):
                print(notice, file=sys.stderr)  # once, however many jobs gave it
            if status:
                return _explain(lines, status, log.name)
            if model.exists() and any("Nothing to be done" in line for line in lines):
                print(f"Nothing has changed.\n{summarise(config.experiment, work)}")
    return 0


def _configure(
    photos: Path, files: Sequence[Path], arguments: Sequence[str]
) -> tuple[Config, list[str]]:
    """Settings among Snakemake's arguments are taken out, to be checked with the rest."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", default=[], action="extend")
    parser.add_argument(
        "--configfile", "--configfiles", nargs="+", default=[], action="extend", type=Path
    )
    found, passed_on = parser.parse_known_args(arguments)
    overrides = read_yaml(WORKFLOW / "configs" / "everyday.yaml")
    for file in (*files, *found.configfile):
        overrides = merged(overrides, read_yaml(file))
    if found.config:
        from snakemake.cli import parse_config

        try:
            overrides = merged(overrides, parse_config(found.config))
        except ValueError as error:
            raise UsageError(f"--config: {error}") from error
    return load_config(overrides | {"photos": photos}), passed_on


def _explain(lines: list[str], status: int, log: str) -> int:
    for kind in (UsageError, FewfaceError):
        if messages := [line for line in lines if line.startswith(kind.prefix)]:
            print(messages[0], file=sys.stderr)
            return kind.exit_status
    print(*lines[-LOG_LINES_SHOWN:], sep="\n", file=sys.stderr)
    raise FewfaceError(f"Snakemake stopped with status {status}; its log is {log}")
