import os
import signal
import subprocess
import time

import pytest

from fewface.recognize.model_file import load_model


def kill_after(command, is_time):
    """SIGKILL a command and all that it started. Returns False if it finished first."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **quiet) as process:
        while process.poll() is None:
            if is_time():
                os.killpg(process.pid, signal.SIGKILL)
                return True
            time.sleep(0.02)
    assert process.returncode == 0
    return False


def failing(rule, folder):
    """A `site` under which this rule's jobs find the disk full."""
    site = folder / f"failing-{rule}"
    site.mkdir(exist_ok=True)
    (site / "sitecustomize.py").write_text(
        f"""
import sys
def hook(event, arguments):
    if event == "tempfile.mkdtemp" and sys.argv[0].endswith(".{rule}.py"):
        raise OSError(28, "No space left on device")
sys.addaudithook(hook)
"""
    )
    return site


def assert_same_model(first, second, tolerance=1e-5):
    first, second = (load_model(work / "results" / "model.h5") for work in (first, second))
    assert first.gallery.names == second.gallery.names
    assert first.gallery.weights == pytest.approx(second.gallery.weights, abs=tolerance)
    assert first.calibration.threshold == pytest.approx(second.calibration.threshold, abs=tolerance)
