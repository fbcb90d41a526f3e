"""A fingerprint of each stage's code. Snakemake sees neither edits to imported modules, nor that
a touched or reinstalled script is the same."""

import ast
from functools import cache
from pathlib import Path

from fewface.config import WORKFLOW
from fewface.files import digest, sha256

SOURCE = Path(__file__).parents[2]
# These shape no result, or do so only through values that are fingerprinted themselves.
NEUTRAL = {
    "fewface.config",
    "fewface.errors",
    "fewface.progress",
    "fewface.settings",
    "fewface.workflow.job",
}


@cache
def code_fingerprint(rule: str) -> str:
    return _with_imports(WORKFLOW / "workflow_scripts" / f"{rule}.py")


@cache
def listing_fingerprint() -> str:
    """Of the code that gives photos their roles, for a download that cannot be listed yet."""
    return _with_imports(Path(__file__).with_name("sources.py"))


def _with_imports(file: Path) -> str:
    """Of a file and all of fewface that it imports. Comments and layout do not count."""
    seen: dict[Path, str] = {}
    waiting = [file]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen[path], imports = _read(path)
            waiting += imports
    # A module may have a folder of templates beside it.
    templates = {file for path in seen for file in path.parent.glob("templates/*")}
    return digest(sorted(seen.values()), sorted(map(sha256, templates)))


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(path.read_bytes())
    modules = {
        module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("fewface")
        for module in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
    }
    files = (SOURCE / f"{module.replace('.', '/')}.py" for module in modules - NEUTRAL)
    # On a file system that ignores case, the class `Space` would pass for a module.
    return digest(ast.dump(tree)), [file for file in files if file.stem.islower() and file.exists()]
