"""Twenty kills and a full disk. Slow, and mounting needs root: make test-interruptions."""

import random
import shutil
import subprocess
import time

from support.interruptions import assert_same_model, kill_after
from support.running import FEWFACE, config_file, run

from fewface.config import merged


def enroll(work, sample, file):
    return [*FEWFACE, "enroll", sample / "photos", "-o", work, "--configfile", file]


def test_twenty_kills_and_a_full_disk(tmp_path, settings, sample, cache, monkeypatch):
    monkeypatch.setenv("FEWFACE_CHECKPOINT_SECONDS", "0.3")
    file = config_file(tmp_path / "settings.yaml", merged(settings, {"train_vae": {"steps": 40}}))
    start = time.monotonic()
    run(*enroll(tmp_path / "calm", sample, file))
    unbroken = time.monotonic() - start

    moments, kills = random.Random(0), 0
    command = enroll(tmp_path / "killed", sample, file)
    while kills < 20:
        for folder in (
            tmp_path / "killed",
            cache / "stages",
            cache / "converted",
            cache / "weights",
        ):
            shutil.rmtree(folder, ignore_errors=True)
        while kills < 20:  # each attempt carries on from the last, until one gets through
            deadline = time.monotonic() + moments.uniform(0.5, 0.3 * unbroken)
            if not kill_after(command, lambda deadline=deadline: time.monotonic() > deadline):
                break
            kills += 1
        run(*command)
        assert_same_model(tmp_path / "calm", tmp_path / "killed")

    disk, failures = tmp_path / "disk", 0
    disk.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=100k", "tmpfs", disk)
    try:
        for kilobytes in (
            *range(400, 3000, 450),
            *range(16_000, 60_000, 700),
        ):  # the reference is 16 MB
            run("mount", "-o", f"remount,size={kilobytes}k", disk)
            if not subprocess.run(enroll(disk, sample, file), check=False).returncode:
                break
            failures += 1
        assert failures >= 3
        assert_same_model(tmp_path / "calm", disk)
    finally:
        run("umount", disk)
