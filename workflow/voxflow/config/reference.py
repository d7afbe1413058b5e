"""The config reference page, written from the schema. `make docs` saves it as docs/reference/config.md."""

import ast
import inspect
import json
import types
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from voxflow.config.base import Settings
from voxflow.config.kinds import Kind, load_kind, registered
from voxflow.config.run import Config
from voxflow.config.segment import Segment

_INTRODUCTION = """\
# Config reference

<!-- Written from the schema by `make docs`. Edit the classes in workflow/voxflow/config. -->

Settings come from three places. A later one overrides an earlier one:

1. The shipped `config.yaml`, which `voxflow init` copies.
2. The file given to `voxflow run --config`, or else `config.yaml` in the working folder.
3. Command-line options, or Snakemake's `--configfile` and `--config`.

Within `corpus`, `report` and `phone_classes`, only the keys that you give are overridden. A study replaces
the whole of an earlier study with the same name. Relative paths start in the working folder. An unknown key
is refused, and the error suggests the nearest valid one.

Some settings pick recordings with a *selector*, such as `{text: "sx*", sex: [f]}`. It lists the accepted
values of each field. The fields are `speaker`, `utterance` and [the corpus's own](corpora.md). In a value,
`*` stands for any text, and case is ignored.

[Writing studies](studies.md) has examples, and the [glossary](../glossary.md) explains the terms.
"""
_WORDS = {
    int: "integer",
    float: "number",
    str: "text",
    bool: "true or false",
    type(None): "null",
    Segment: "text",
}


def _docstrings(settings: type[Settings]) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(settings)).body
    return {
        ast.unparse(field.target): " ".join(str(ast.literal_eval(text.value)).split())
        for field, text in pairwise(getattr(definition, "body", ()))
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
        if ast.unparse(field.target) in settings.model_fields
    }


def _nested(annotation: Any) -> Iterator[type[Settings]]:
    if inspect.isclass(annotation) and issubclass(annotation, Settings):
        yield annotation
    for argument in get_args(annotation):
        yield from _nested(argument)


def _values(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _values(arguments[0])
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin in (Union, types.UnionType):
        return ", ".join(map(_values, arguments))
    if origin is list:
        return f"list of {_values(arguments[0])}"
    if origin is dict:
        return f"name: {_values(arguments[1])}"
    return _WORDS.get(annotation) or f"[{annotation.__name__}](#{annotation.__name__.lower()})"


def _default(field: FieldInfo) -> str:
    if field.is_required() or field.default_factory:
        return "" if field.default_factory else "required"
    if field.default in (None, "", {}) or isinstance(field.default, Settings):
        return ""
    plain = json.dumps(field.default, default=lambda settings: settings.changed())
    return "`" + plain.replace('"', "") + "`"


def _section(settings: type[Settings], title: str) -> Iterator[str]:
    """With the settings that the class itself declares."""
    yield f"{title}\n\n{inspect.getdoc(settings)}\n"
    if texts := _docstrings(settings):
        yield "| Setting | Values | Default | Meaning |\n|---|---|---|---|"
        for name, text in texts.items():
            field = settings.model_fields[name]
            yield f"| `{name}` | {_values(field.annotation)} | {_default(field)} | {text} |"
        yield ""


def _kind_sections(family: type[Kind]) -> Iterator[str]:
    """Of voxflow's own kinds: first the settings that several share, then each kind's."""
    users: dict[type[Settings], list[str]] = {}
    for name in (
        name for name, entry in registered(family.group).items() if entry.module.startswith("voxflow.")
    ):
        ancestors = load_kind(family.group, name).mro()
        for settings in ancestors[: ancestors.index(family)]:
            users.setdefault(settings, []).append(f"`{name}`")
    for settings, names in sorted(users.items(), key=lambda item: (-len(item[1]), len(item[0].mro()))):
        if len(names) == 1 or _docstrings(settings):
            yield from _section(settings, f"### {', '.join(names)}")


def reference() -> str:
    sections: list[type[Settings]] = [Config]
    lines = [_INTRODUCTION]
    for settings in sections:
        lines += _section(settings, f"## {settings.__name__}")
        lines += _kind_sections(settings) if issubclass(settings, Kind) else []
        for field in settings.model_fields.values():
            sections += [nested for nested in _nested(field.annotation) if nested not in sections]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
