"""Settings as YAML: reading a file, and saying what is wrong with it."""

import copy
import functools
import re
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voxflow.base.errors import VoxflowError
from voxflow.base.locations import PRESETS
from voxflow.base.text import read_text
from voxflow.config.base import suggestion
from voxflow.config.modules import VARIABLE

MAX_DEPTH = 30
MAX_REPEATED_CHARACTERS = 200_000
_TEXT_TAGS = (None, "!", "tag:yaml.org,2002:str")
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
_SYNTAX_REMEDY = (
    " Correct the line: indent with spaces, not tabs, "
    "and put single quotes round a value that holds `:`, `#`, `*`, braces or backslashes."
)
_OWN_KIND = (
    " For a kind of your own, name its file under `modules` in the config that you give the command, or in "
    f"{VARIABLE}."
)
_SPACING = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)
"""Where YAML needs plain spaces, and text copied from a web page has no-break ones."""


class _Refusal(yaml.MarkedYAMLError):
    """Valid YAML that is no config. Its problem includes the remedy."""


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as typed, so that `007` and `no` stay names; the schema converts what is not text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._repeated = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if getattr(event, "tag", None) not in _TEXT_TAGS:
            problem = "settings take no YAML tags. Delete the word that starts with `!`, or put it in quotes"
            raise _Refusal(problem=problem, problem_mark=event.start_mark)
        self._depth += 1
        self._check_depth(self._depth, mark=event.start_mark)
        node = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            self._count_repeat(node, depth=self._depth, mark=event.start_mark)
        self._depth -= 1
        return node

    def _check_depth(self, depth: int, *, mark: Any) -> None:
        if depth > MAX_DEPTH:
            problem = (
                f"the settings are nested more than {MAX_DEPTH} deep. Remove the extra brackets or levels"
            )
            raise _Refusal(problem=problem, problem_mark=mark)

    def _count_repeat(self, node: Any, *, depth: int, mark: Any) -> None:
        """Walk what an alias stands for, as all later code will. A few lines can stand for gigabytes."""
        if node.end_mark is None:
            problem = "this alias lies inside the value that it names. Write the value out"
            raise _Refusal(problem=problem, problem_mark=mark)
        self._check_depth(depth, mark=mark)
        self._repeated += 1 + len(node.value)
        if self._repeated > MAX_REPEATED_CHARACTERS:
            problem = f"aliases repeat more than {MAX_REPEATED_CHARACTERS:,} characters. Use fewer of them"
            raise _Refusal(problem=problem, problem_mark=mark)
        if isinstance(node, yaml.CollectionNode):
            for child in chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value:
                self._count_repeat(child, depth=depth + 1, mark=mark)

    def construct_scalar(self, node: Any) -> str:
        """JSON writes a character such as an emoji as two escapes, which PyYAML leaves apart."""
        text = str(super().construct_scalar(node)).encode("utf-16", "surrogatepass").decode("utf-16")
        if "\0" in text:
            raise ValueError
        return text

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
    if not text.strip():
        raise VoxflowError(f"{path} is empty. Save it again, or delete it to use the default settings.")
    try:
        document = yaml.load(text, _TextLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "" if isinstance(error, _Refusal) else _SYNTAX_REMEDY
        raise VoxflowError(f"{path}, line {line}: {error.problem}.{remedy}") from None
    except yaml.YAMLError:
        raise VoxflowError(f"{path} holds control characters. Save it as plain text.") from None
    except ValueError, OverflowError:
        raise VoxflowError(
            f"{path} has a backslash in double quotes that stands for no character. Use single quotes."
        ) from None
    if not isinstance(document, dict):
        raise VoxflowError(f"{path} must hold `key: value` lines, with a space after each colon.")
    return document


_read_once = functools.cache(read_document)


def shipped_document(path: Path) -> dict[str, Any]:
    """One that comes with voxflow, and so does not change while it runs."""
    return copy.deepcopy(_read_once(path))


def shipped_names(what: Literal["preset", "recipe"]) -> dict[str, Path]:
    folder = PRESETS if what == "preset" else PRESETS / "recipes"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def shipped(what: Literal["preset", "recipe"], name: str) -> dict[str, Any]:
    """The document of a preset or recipe that comes with voxflow."""
    paths = shipped_names(what)
    if name not in paths:
        raise ValueError(f"there is no {what} `{name}`. {suggestion(name, paths)}")
    return shipped_document(paths[name])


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
    hint = _OWN_KIND if details[0]["loc"][-1:] == ("kind",) else ""
    return f"should be {', or '.join(map(_expectation, details))}, not {shown}.{hint}"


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
