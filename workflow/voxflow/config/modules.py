"""Kinds from a user's own Python files, which need no package.

A file is run only when the user names it: in their config, in `VOXFLOW_MODULES`, or to `use_module`. Banks
and results name kinds, and a kind's name never leads to a file.
"""

import ast
import os
import sys
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from voxflow.base.errors import VoxflowError
from voxflow.config.base import Settings
from voxflow.config.guards import guard, plain_errors

VARIABLE = "VOXFLOW_MODULES"


class Module(NamedTuple):
    path: Path
    digest: str
    """Of its code, and of the files beside it that it imports."""

    def __str__(self) -> str:
        return f"{self.path.name} {self.digest}"


_kinds: dict[Module, dict[str, Any]] = {}
"""By name. The module that was named last comes last, and earlier versions stay for their objects' sake."""


def own_kinds(group: str) -> dict[str, Any]:
    newest = {module.path: kinds for module, kinds in _kinds.items()}
    in_use = (kinds for module, kinds in _kinds.items() if newest[module.path] is kinds)
    return {name: kind for kinds in in_use for name, kind in kinds.items() if kind.group == group}


def module_of(kind: type) -> Module | None:
    return next((module for module, kinds in _kinds.items() if kind in kinds.values()), None)


def _imported(tree: ast.AST, file: Path, folder: Path) -> Iterator[Path]:
    """The files in `folder` and its packages that a file's import statements may mean."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            start, names = folder, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = file.joinpath(*[".."] * node.level) if node.level else folder
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for parts in (name.strip(".").split(".") for name in names):
            for stem in (os.path.normpath(start.joinpath(*parts[: k + 1])) for k in range(len(parts))):
                yield from filter(Path.is_file, (Path(f"{stem}.py"), Path(stem, "__init__.py")))


def _sources(path: Path) -> dict[Path, ast.Module]:
    trees, waiting = {}, [path]
    while waiting:
        if (file := waiting.pop()) not in trees:
            trees[file] = ast.parse(file.read_bytes(), str(file))
            waiting += _imported(trees[file], file, path.parent)
    return trees


def _run(path: Path, sources: dict[Path, ast.Module]) -> types.ModuleType:
    """From the very code that was hashed. What it imports from beside it is imported afresh."""
    beside = {str(file) for file in sources} - {str(path)}
    for name, loaded in [*sys.modules.items()]:
        if getattr(loaded, "__dict__", {}).get("__file__") in beside and name.split(".")[0] != "voxflow":
            del sys.modules[name]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = types.ModuleType("voxflow_own_" + path.stem.replace(".", "_"))
    module.__file__, sys.modules[module.__name__] = str(path), module
    # Bytecode is told by a time in whole seconds, and so could outlive a quick edit.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(sources[path], str(path), "exec", dont_inherit=True), vars(module))
    finally:
        sys.dont_write_bytecode = before
    return module


def _defined_kinds(path: Path, sources: dict[Path, ast.Module]) -> dict[str, Any]:
    from voxflow.config.kinds import registered

    module, files = _run(path, sources), {str(file) for file in sources}
    kinds: dict[str, Any] = {
        own.__name__.casefold(): own
        for own in vars(module).values()
        if isinstance(own, type) and issubclass(own, Settings) and hasattr(own, "group")
        if getattr(sys.modules.get(own.__module__), "__file__", None) in files
    }
    if not kinds:
        raise VoxflowError(
            f"{path} defines no front end or model. Give it a subclass of `voxflow.features.FrontEnd` or "
            "`voxflow.models.Model`."
        )
    for name, kind in kinds.items():
        if name in registered(kind.group):
            raise VoxflowError(f"{path}: there is a kind `{name}` already. Rename the class {kind.__name__}.")
        kind.model_rebuild()
        guard(kind, path, files)
    return kinds


def load_module(path: str | os.PathLike[str]) -> Module:
    """It runs again only if it has changed."""
    file = Path(os.path.abspath(os.path.expanduser(path)))
    if file.suffix != ".py" or not file.is_file():
        raise VoxflowError(f"{file} is not a Python file. Name a module by its path, as in `my_kinds.py`.")
    with plain_errors(file, {str(file)}):
        sources = _sources(file)
    code = "\0".join(map(ast.unparse, sources.values()))
    module = Module(file, xxhash.xxh3_64_hexdigest(code.encode(errors="backslashreplace")))
    with plain_errors(file, {str(own) for own in sources}):
        _kinds[module] = _kinds.pop(module, {}) or _defined_kinds(file, sources)
    return module


def use_module(path: str | os.PathLike[str]) -> None:
    """Run a Python file, and add its front ends and models under their classes' names in lower case."""
    load_module(path)


def use_modules(paths: Iterable[str]) -> None:
    owners: dict[tuple[str, str], Module] = {}
    for module in map(load_module, paths):
        for name, kind in _kinds[module].items():
            if (first := owners.setdefault((kind.group, name), module)) != module:
                raise VoxflowError(f"{first.path} and {module.path} both have a kind `{name}`. Rename one.")


def use_environment() -> None:
    use_modules(filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)))


def blank_kind(module: Module, name: str) -> Any:
    """What a job's order is unpickled into."""
    if module not in _kinds and load_module(module.path) != module:
        raise VoxflowError(f"{module.path} changed during the run. Run the same command again.")
    return object.__new__(_kinds[module][name])
