"""Keys: hashes of everything that a stored file depends on, the code that computes it included."""

import ast
import functools
import importlib.util
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import xxhash

from voxflow.base.caches import user_cache
from voxflow.base.records import read_json, write_json
from voxflow.config.kinds import Kind

_NO_EFFECT = re.compile(
    r"voxflow\.(config|pipeline\.(plan|stages\.job|results\.(checksums|index|workspace))"
    r"|base\.(arrays|atomic|caches|errors|machine|records|stamps|store))\b"
)
"""Code that cannot change a result other than through settings and inputs, which are hashed themselves."""
_TELLS = re.compile(r"_?(describe|cost)")
"""Functions that give a methods text or size a job."""
_COMPUTING = frozenset(["av", "matplotlib", "numba", "numpy", "onnxruntime", "scipy", "soundfile", "soxr"])
"""Libraries whose version can change a result. It counts for the code that imports them."""


def digest(*parts: object) -> str:
    """Of plain values, whose `repr` is the same in every process."""
    return xxhash.xxh3_128_hexdigest(ascii(parts).encode())


def _release(library: str) -> str:
    try:
        return f"{library} {metadata.version(library)}"
    except metadata.PackageNotFoundError:  # A system's package manager may install it without a record.
        return library


def _source_of(module: str) -> Path | None:
    """Of a module in a package that is imported already."""
    top, *rest = module.split(".")
    file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    if not rest:
        return file if file.suffix == ".py" else None
    stem = file.parent.joinpath(*rest)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _is_sentence(node: ast.AST) -> bool:
    last = node.values[-1] if isinstance(node, ast.JoinedStr) and node.values else node
    text = last.value if isinstance(last, ast.Constant) else None
    return isinstance(text, str) and text.endswith((".", "?")) and (last is not node or " " in text)


def _shape(node: Any, imports: list[Any], *, words: bool) -> Any:
    """A syntax tree as plain values, without docstrings. Its import statements are added to `imports`.

    Unless `words` count, it lacks errors' messages, other sentences, and the functions that only tell.
    """
    if isinstance(node, list):
        kept = (own for own in node if not (type(own) is ast.Expr and type(own.value) is ast.Constant))
        return [_shape(own, imports, words=words) for own in kept]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Import | ast.ImportFrom):
        imports.append(node)
    elif not words and isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        return "raise", _shape(node.exc.func, imports, words=words)
    elif not words and (
        _is_sentence(node) or (isinstance(node, ast.FunctionDef) and _TELLS.match(node.name))
    ):
        return None
    fields = ((name, getattr(node, name)) for name in node._fields if name != "ctx")
    return type(node).__name__, [
        (name, _shape(own, imports, words=words)) for name, own in fields if own != []
    ]


@functools.cache
def _analyse(source: bytes, package: str, *, words: bool) -> tuple[str, list[str]]:
    """The digest of a module's code, and what it imports of voxflow, its own package and `_COMPUTING`."""
    nodes: list[Any] = []
    key, names = digest(_shape(ast.parse(source), nodes, words=words)), set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        else:
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
    own = {name for name in names if name.split(".")[0] in ("voxflow", package.split(".")[0])}
    own = {name for name in own if name != "voxflow" and not _NO_EFFECT.match(name)}
    return key, sorted(own | _COMPUTING.intersection(name.split(".")[0] for name in names))


class CodeKeys:
    """Keys of modules with all that they import from their package. Parsing them takes half a second, so
    what it finds is kept in the user's cache, for every results folder."""

    def __init__(self, caches: Path) -> None:
        self.caches = caches
        """Where planning keeps what it has learnt about one results folder."""
        version = digest(sys.version, Path(__file__).read_bytes())[:16]
        self._cache = (user_cache("voxflow") or caches) / f"code-{version}.json"
        self._known, self._grown = read_json(self._cache), False
        self._module = functools.cache(self._read_module)
        self._release = functools.cache(_release)
        self.of = functools.cache(self._closure_key)

    def of_kind(self, kind: Kind, *, words: bool = False) -> str:
        return digest(kind.release, self.of(type(kind).__module__, words=words))

    def _read_module(self, module: str, words: bool) -> tuple[str, list[str]] | None:
        if not (path := _source_of(module)):
            return None
        source = path.read_bytes()
        name = xxhash.xxh3_64_hexdigest(ascii((module, words)).encode() + source)
        if name not in self._known:
            package = module if path.stem == "__init__" else module.rpartition(".")[0] or module
            self._known[name], self._grown = _analyse(source, package, words=words), True
        return self._known[name]

    def _closure_key(self, *modules: str, words: bool = False) -> str:
        """With `words`, messages count too, as they must for a file that holds them."""
        keys, waiting = {}, list(modules)
        while waiting:
            if (module := waiting.pop()) in _COMPUTING:
                keys[module] = self._release(module)
            elif module not in keys and (found := self._module(module, words)):
                keys[module], imports = found
                waiting += imports
        return digest(sorted(keys.items()))

    def save(self) -> None:
        if self._grown:
            write_json(self._cache, self._known)
