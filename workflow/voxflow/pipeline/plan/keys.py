"""Keys: hashes of everything that a stored file depends on, the library's code included."""

import ast
import functools
import json
from pathlib import Path
from typing import Any

import xxhash

from voxflow.base.atomic import write_atomically

_PACKAGE = Path(__file__).resolve().parents[2]
_NO_EFFECT = (
    "config",
    "base.errors",
    "base.atomic",
    "base.arrays",
    "base.jit",
    "base.store",
    "pipeline.plan",
    "pipeline.results",
    "corpus.audit",
)
"""Code that cannot change a result other than through settings and inputs, which are hashed themselves."""


def digest(*parts: object) -> str:
    """Of plain values, whose `repr` is the same in every process."""
    return xxhash.xxh3_128_hexdigest(ascii(parts).encode())


def read_json(path: str | Path) -> dict[str, Any]:
    """One of voxflow's own records. A missing or damaged one is empty, and is made again."""
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _source_of(module: str) -> Path | None:
    stem = _PACKAGE.joinpath(*module.split(".")[1:])
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _analyse(source: bytes) -> tuple[str, list[str]]:
    """The digest of a syntax tree without its docstrings, and the voxflow names that it imports."""
    tree, imports = ast.parse(source), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant("")
        elif isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    lines = [line for line in ast.unparse(tree).splitlines() if line.strip() not in ("", "''", '""""""')]
    return digest(lines), sorted(m for m in imports if m.startswith("voxflow.") and _source_of(m))


class CodeKeys:
    """Keys of library modules with all that they import. Parsed trees are remembered in `cache`."""

    def __init__(self, cache: Path) -> None:
        self._cache, self._known, self._grown = cache, read_json(cache), False
        self._module = functools.cache(self._read_module)
        self.of = functools.cache(self._closure_key)

    def _read_module(self, module: str) -> tuple[str, list[str]]:
        path = _source_of(module)
        source = path.read_bytes() if path else b""
        name = xxhash.xxh3_64_hexdigest(source)
        if name not in self._known:
            self._known[name], self._grown = _analyse(source), True
        return self._known[name]

    def _closure_key(self, *modules: str) -> str:
        keys, waiting = {}, list(modules)
        ignored = tuple(f"voxflow.{name}" for name in _NO_EFFECT if f"voxflow.{name}" not in modules)
        while waiting:
            module = waiting.pop()
            if module not in keys:
                keys[module], imports = self._module(module)
                waiting += [name for name in imports if not name.startswith(ignored)]
        return digest(sorted(keys.items()))

    def save(self) -> None:
        if self._grown:
            write_atomically(self._cache, json.dumps(self._known).encode())
