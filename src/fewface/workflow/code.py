"""A fingerprint of each stage's code. Snakemake sees neither edits to imported modules, nor that
a touched or reinstalled script is the same."""

import ast
import re
from functools import cache
from pathlib import Path

from fewface.files import WORKFLOW, digest, sha256

SOURCE = Path(__file__).parents[2]
# These shape a result only through values that are among a rule's params, or not at all.
NEUTRAL = re.compile(r"fewface\.(errors|progress|workflow\..*|(.*\.)?settings|.*\.registry)")


@cache
def code_fingerprint(script: str) -> str:
    return with_imports(WORKFLOW / "workflow_scripts" / f"{script}.py")


def with_imports(file: Path) -> str:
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
    files = (
        SOURCE / f"{module.replace('.', '/')}.py"
        for module in modules
        if not NEUTRAL.fullmatch(module)
    )
    # On a file system that ignores case, the class `Space` would pass for a module.
    return digest(ast.dump(tree)), [file for file in files if file.stem.islower() and file.exists()]
