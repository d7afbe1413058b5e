"""Settings as YAML: reading a file, and saying what is wrong with it."""

from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ValidationError

from voxflow.config.base import suggestion
from voxflow.errors import VoxflowError
from voxflow.locations import PRESETS
from voxflow.text import read_text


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
    try:
        document = yaml.load(read_text(path), _TextLoader) or {}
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


def explain(error: ValidationError) -> str:
    """One line for each wrong setting."""
    lines = []
    for detail in error.errors():
        # Parts in brackets name the members of a union, which mean nothing to a user.
        where = ".".join(str(p) for p in detail["loc"] if "[" not in str(p) and p != "constrained-int")
        message = detail["msg"].removeprefix("Value error, ")
        if detail["type"] == "missing":
            message = "this setting is required."
        elif detail["type"] != "value_error":
            message = f"{message.replace('Input should', 'should')}, not {detail['input']!r}."
        lines.append(f"{where}: {message}" if where else message)
    return "\n".join(lines)
