"""Settings as YAML: reading a file, and saying what is wrong with it."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voxflow.base.errors import VoxflowError
from voxflow.base.locations import PRESETS
from voxflow.base.text import read_text
from voxflow.config.base import suggestion

_EXPECTED = {
    "int": "a whole number without a unit",
    "float": "a number such as 0.5, without a unit",
    "finite": "a finite number",
    "bool": "`true` or `false`",
    "string": "text",
    "list": "a list such as [a, b]",
    "dict": "`key: value` pairs",
    "model": "`key: value` pairs",
}
_SPACING = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)
"""Where YAML needs plain spaces, and text copied from a web page has no-break ones."""


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as typed, so that `007` and `no` stay names; the schema converts what is not text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def read_document(path: str | Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    text = _SPACING.sub(lambda spaces: " " * len(spaces[0]), read_text(path))
    try:
        document = yaml.load(text, _TextLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise VoxflowError(
            f"{path}, line {line}: {error.problem}. Correct the line: indent with spaces, not tabs, "
            "and put single quotes round a value that holds `:`, `#`, `*`, braces or backslashes."
        ) from None
    except yaml.YAMLError:
        raise VoxflowError(f"{path} holds control characters. Save it as plain text.") from None
    if not isinstance(document, dict):
        raise VoxflowError(f"{path} must hold `key: value` lines, with a space after each colon.")
    return document


def shipped_names(what: Literal["preset", "recipe"]) -> dict[str, Path]:
    folder = PRESETS if what == "preset" else PRESETS / "recipes"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def shipped(what: Literal["preset", "recipe"], name: str) -> dict[str, Any]:
    """The document of a preset or recipe that comes with voxflow."""
    paths = shipped_names(what)
    if name not in paths:
        raise ValueError(f"there is no {what} `{name}`. {suggestion(name, paths)}")
    return read_document(paths[name])


def _expectation(detail: ErrorDetails) -> str:
    """What a setting should be, as in "a whole number"."""
    plain = _EXPECTED.get(detail["type"].partition("_")[0])
    wording = detail["msg"].removeprefix("Input should be ").replace("'", "`")
    return plain or wording.replace("greater than or equal to", "at least").replace(
        "less than or equal to", "at most"
    )


def _complaint(details: list[ErrorDetails]) -> str:
    """About one setting, which has several details if it may take several forms."""
    kind, given = details[0]["type"], details[0]["input"]
    if kind == "value_error":
        return " ".join(detail["msg"].removeprefix("Value error, ") for detail in details)
    if kind == "missing":
        return "this setting is required."
    if given is None or kind.endswith("too_short"):
        return "has no value. Give it one, or delete the line."
    shown = "a list" if isinstance(given, list) else f"`{given}`"
    if isinstance(given, dict):
        shown = "`key: value` pairs (text in braces needs quotes round it)"
    return f"should be {', or '.join(map(_expectation, details))}, not {shown}."


def explain(error: ValidationError, *, within: str = "") -> str:
    """One line for each wrong setting, each starting with `within`."""
    found: dict[str, list[ErrorDetails]] = {}
    for detail in error.errors():
        # Numbers count list items from 0 and brackets name the members of a union: neither helps a user.
        names = [p for p in detail["loc"] if isinstance(p, str) and "[" not in p and p != "constrained-int"]
        found.setdefault(".".join(names), []).append(detail)
    lines = []
    for where, details in found.items():
        for _, same in groupby(details, key=lambda detail: detail["input"]):
            lines.append(within + (f"{where}: " if where else "") + _complaint(list(same)))
    return "\n".join(lines)
