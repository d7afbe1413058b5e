"""Many findings in few words."""

from collections import defaultdict
from collections.abc import Iterable

from voxflow.base.errors import Problem

SHOWN = 10


def summarize(problems: Iterable[Problem], *, shown: int | None = SHOWN) -> list[str]:
    """A paragraph per kind and remedy. It names up to `shown` files (None for all) and counts the rest."""
    groups = defaultdict(list)
    for problem in problems:
        groups[problem.kind, problem.remedy].append(problem)
    paragraphs = []
    for (kind, remedy), group in groups.items():
        # A wrong label rate is one mistake, however many files show it.
        named = group[: 1 if kind == "label rate" else shown]
        lines = [f"{problem.path}: {problem.message}" for problem in named]
        if others := len(group) - len(named):
            lines.append(f"The same goes for {others:,} other file{'s' * (others > 1)} ({kind}).")
        paragraphs.append("\n".join([*lines, remedy]).rstrip())
    return paragraphs
