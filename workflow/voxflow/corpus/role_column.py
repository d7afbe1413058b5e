"""The manifest column that says which rows train and which are tested, under whatever name."""

import re
from collections import defaultdict

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import role_of
from voxflow.corpus.notes import all_listed
from voxflow.corpus.parts import is_held_out, part_roles
from voxflow.corpus.table import Table

_NAME = re.compile(r"(data_?)?(split|set|subset|partition)(_name)?")
_FLAG_NAME = re.compile(r"(is_?|in_|for_)?(train|training|test|testing|enroll?)")
_FLAGS = {"0", "1", "true", "false", "yes", "no", "y", "n", "x"}


def settle_roles(table: Table) -> None:
    """Give the rows a `role` where another column states it. As with folders, roles must share a speaker."""
    if table.values("role"):
        return
    named = [c for c in table.columns if _NAME.fullmatch(c) and any(map(role_of, table.values(c)))]
    for column in table.columns:
        if column not in named and column != "speaker" and _holds_roles(column, table.values(column)):
            raise VoxflowError(
                f"{table.path}: the column {column} seems to say which rows train and which are tested. "
                "Give the manifest a column named role that holds train or test, or remove this one."
            )
    roles = {column: found for column in named if (found := _roles(table, column))}
    if len(roles) > 1:
        raise VoxflowError(
            f"{table.path}: the columns {' and '.join(roles)} each hold roles. Rename the one to use to role."
        )
    if roles:
        _apply(table, *roles.popitem())
    else:
        table.notes += [
            f"Read the column {column} as metadata, not roles: no speaker has both train and test rows."
            for column in named
        ]


def _holds_roles(column: str, values: set[str]) -> bool:
    if _FLAG_NAME.fullmatch(column):
        return bool(values) and {value.lower() for value in values} <= _FLAGS
    return (
        len(values) > 1
        and all(role_of(value) or is_held_out(value) for value in values)
        and "train" in map(role_of, values)
    )


def _roles(table: Table, column: str) -> dict[str, str]:
    speakers = defaultdict(set)
    for _, row in table.rows:
        speakers[row[column]].add(row["speaker"])
    roles = part_roles(speakers)
    tested = {speaker for value, own in speakers.items() if role_of(value) == "test" for speaker in own}
    for value, own in speakers.items():
        if not roles and role_of(value) != "test" and own & tested:
            raise VoxflowError(
                f"{table.path}: {min(own & tested)} has test rows, and rows whose {column} is "
                f"{value[:40]!r}. Write train in the rows to train on."
            )
    return roles


def _apply(table: Table, column: str, roles: dict[str, str]) -> None:
    """A value that is neither a role nor a part such as `dev` stays, to be refused with its line."""
    skipped = {value for value in table.values(column) if value not in roles and is_held_out(value)}
    table.rows = [(number, row) for number, row in table.rows if row[column] not in skipped]
    for _, row in table.rows:
        value = row.pop(column)
        row["role"] = roles.get(value, value)
    table.notes += [
        f"Read the column {column} as the role.",
        *(f"Read {value} as the role {role}." for value, role in roles.items() if not role_of(value)),
        *all_listed(f"Skipped the rows whose {column} is neither train nor test", skipped),
    ]
