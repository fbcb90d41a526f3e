"""From the defaults, a scale and overrides to the one validated config."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from fewface.errors import UsageError
from fewface.files import WORKFLOW
from fewface.schema import Config


def load_config(overrides: Mapping[str, Any] | None = None, base: Path | None = None) -> Config:
    """The defaults, under the chosen scale, under `overrides`. Paths start from `base`."""
    defaults = read_yaml(WORKFLOW / "config.yaml")
    settings = merged(defaults, overrides or {})
    if (scale := settings["scale"]) is not None:
        if not isinstance(settings["scales"], dict) or str(scale) not in settings["scales"]:
            raise UsageError(f"scale: {scale!r} is not among the scales of this config file")
        settings = merged(merged(defaults, settings["scales"][scale]), overrides or {})
    del settings["scales"]
    try:
        return Config.model_validate(settings, context=base)
    except ValidationError as error:
        raise UsageError("; ".join(_explain(e, defaults) for e in error.errors())) from None


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict | None):
        raise UsageError(f"{path} must hold lines of `key: value`")
    return settings or {}


def merged(base: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in overlay.items():
        # A section whose lines are all commented out reads as None.
        nested = isinstance(value, Mapping | None) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value or {}) if nested else value
    return result


def _explain(error: Any, defaults: dict[str, Any]) -> str:
    *parents, last = error["loc"] or [""]
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        siblings = defaults.get(parents[0]) or {} if parents else defaults
        close = difflib.get_close_matches(last, list(siblings), 1)
        return f"{key}: no such setting" + "".join(f" (did you mean {c}?)" for c in close)
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    return f"{key}: {error['msg'][0].lower()}{error['msg'][1:]}, not {error['input']!r}"
