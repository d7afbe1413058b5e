"""Keys: hashes of everything that a stored file depends on, the code that computes it included."""

import ast
import functools
import importlib.util
import re
import sys
from pathlib import Path
from typing import Any

import xxhash

from voxflow.base.records import read_json, write_json
from voxflow.config.kinds import Kind

_NO_EFFECT = re.compile(
    r"voxflow\.(config|pipeline\.(plan|stages\.job|results\.(index|workspace))"
    r"|base\.(arrays|atomic|caches|errors|machine|records|stamps|store))\b"
)
"""Code that cannot change a result other than through settings and inputs, which are hashed themselves."""
_ONLY_TELLS = re.compile(r"_?(describe|cost)")
"""Functions that give a methods text or size a job."""


def digest(*parts: object) -> str:
    """Of plain values, whose `repr` is the same in every process."""
    return xxhash.xxh3_128_hexdigest(ascii(parts).encode())


def _source_of(module: str) -> Path | None:
    """Of a module in a package that is imported already."""
    top, *rest = module.split(".")
    file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    if not rest:
        return file if file.suffix == ".py" else None
    stem = file.parent.joinpath(*rest)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


class _WithoutWords(ast.NodeTransformer):
    """Blanks what only people read: errors' messages, other sentences, and the functions that only tell."""

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return ast.Pass() if _ONLY_TELLS.match(node.name) else self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant | ast.JoinedStr) -> ast.AST:
        return ast.Constant("") if re.search(r"\w .*[.?]['\"]+$", ast.unparse(node)) else node

    visit_JoinedStr = visit_Constant


def _tree_digest(tree: ast.AST) -> str:
    return digest(
        [line for line in ast.unparse(tree).splitlines() if line.strip() not in ("", "''", '""""""')]
    )


def _analyse(source: bytes, package: str) -> dict[str, Any]:
    """The digests of a syntax tree without its docstrings, and the names that it imports."""
    tree, imports = ast.parse(source), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant("")
        elif isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imports |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
    own = [
        name for name in sorted(imports) if name.partition(".")[0] in ("voxflow", package.partition(".")[0])
    ]
    return {"words": _tree_digest(tree), "code": _tree_digest(_WithoutWords().visit(tree)), "imports": own}


class CodeKeys:
    """Keys of modules with all that they import from their package. Parsed trees are kept in `cache`."""

    def __init__(self, cache: Path) -> None:
        self._cache, self._known, self._grown = cache, read_json(cache), False
        self._analyser = Path(__file__).read_bytes()
        self._module = functools.cache(self._read_module)
        self.of = functools.cache(self._closure_key)

    def of_kind(self, kind: Kind, *, words: bool = False) -> str:
        return digest(kind.release, self.of(type(kind).__module__, words=words))

    def _read_module(self, module: str) -> dict[str, Any] | None:
        if not (path := _source_of(module)):
            return None
        source = path.read_bytes()
        name = xxhash.xxh3_64_hexdigest(self._analyser + module.encode() + source)
        if name not in self._known:
            package = module if path.stem == "__init__" else module.rpartition(".")[0] or module
            self._known[name], self._grown = _analyse(source, package), True
        return self._known[name]

    def _closure_key(self, *modules: str, words: bool = False) -> str:
        """With `words`, messages count too, as they must for a file that holds them."""
        keys, waiting = {}, list(modules)
        while waiting:
            if (module := waiting.pop()) not in keys and (found := self._module(module)):
                keys[module] = found["words" if words else "code"]
                waiting += [
                    name for name in found["imports"] if name != "voxflow" and not _NO_EFFECT.match(name)
                ]
        return digest(sorted(keys.items()))

    def save(self) -> None:
        if self._grown:
            write_json(self._cache, self._known)
