"""The config reference page, written from the schema. `make docs` saves it as docs/config.md."""

import ast
import inspect
import json
import types
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from voxflow.config.base import Settings
from voxflow.config.run import Config

_INTRODUCTION = """\
# Config reference

<!-- Written from the schema by `make docs`. Edit the classes in workflow/voxflow/config. -->

A run's settings are laid over each other in this order:

1. The shipped `config.yaml`, which `voxflow init` copies.
2. The file given to `voxflow run --config`, or else `config.yaml` in the working folder.
3. Command-line options, or Snakemake's `--configfile` and `--config`.

`corpus`, `report` and `phone_classes` are merged key by key. A study replaces one of the same name whole.
Relative paths start in the working folder. An unknown key is refused, with the nearest valid one.

A *selector* maps fields to accepted values, as in `{text: "sx*", sex: [f]}`. Its fields are `speaker`,
`utterance` and the corpus's own ([corpora.md](corpora.md)); `*` stands for any text, and case is ignored.
[studies.md](studies.md) has examples.
"""
_WORDS = {int: "integer", float: "number", str: "text", bool: "true or false", type(None): "null"}


def _docstrings(settings: type[Settings]) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(settings)).body
    return {
        ast.unparse(field.target): " ".join(str(ast.literal_eval(text.value)).split())
        for field, text in pairwise(getattr(definition, "body", ()))
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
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
    if field.is_required():
        return "required"
    if field.default in (None, "", {}) or isinstance(field.default, Settings):
        return ""
    plain = json.dumps(field.default, default=lambda settings: settings.changed())
    return "`" + plain.replace('"', "") + "`"


def reference() -> str:
    sections: list[type[Settings]] = [Config]
    lines = [_INTRODUCTION]
    for settings in sections:
        texts = _docstrings(settings)
        lines += [f"## {settings.__name__}\n", f"{inspect.getdoc(settings)}\n"]
        lines += ["| Setting | Values | Default | Meaning |", "|---|---|---|---|"]
        for name, field in settings.model_fields.items():
            lines.append(f"| `{name}` | {_values(field.annotation)} | {_default(field)} | {texts[name]} |")
            sections += [nested for nested in _nested(field.annotation) if nested not in sections]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
