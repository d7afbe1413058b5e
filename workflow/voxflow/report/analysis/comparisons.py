"""The comparisons that a study names, as sets of its systems."""

from collections.abc import Mapping, Sequence

from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.config.study import Selector, Study
from voxflow.evaluation.splits import matches
from voxflow.report.analysis.entries import named_systems
from voxflow.report.analysis.names import main_columns, other_columns


def _picked(rows: Sequence[Mapping[str, str]], selector: Selector) -> list[str]:
    for column, values in selector.items():
        if column not in rows[0]:
            raise VoxflowError(f"the systems have no column `{column}`. {suggestion(column, rows[0])}")
        known = [*filter(None, dict.fromkeys(row[column] for row in rows))]
        for value in values:
            if not any(matches({column: own}.__getitem__, {column: [value]}) for own in known):
                advice = suggestion(value, known) if known else "Pick them by another column."
                raise VoxflowError(f"no system has `{column}: {value}`. {advice}")
    names = [row["system"] for row in rows if matches(row.__getitem__, selector)]
    if len(names) < 2:
        raise VoxflowError(f"it picks {len(names)} of the systems. Pick two or more.")
    return names


def compared_systems(study: Study) -> dict[str, list[str]]:
    """Systems' names by comparison. A study that names none has one without a name, of all its systems."""
    systems = named_systems(study)
    if not study.comparisons:
        return {"": [*systems]}
    rows = [
        {"system": name, "group": system.group} | main_columns(system) | others
        for (name, system), others in zip(systems.items(), other_columns([*systems.values()]), strict=True)
    ]
    found = {}
    for title, selector in study.comparisons.items():
        try:
            found[title] = _picked(rows, selector)
        except VoxflowError as error:
            raise VoxflowError(f"in the comparison `{title}`, {error}") from None
    return found
