"""The wording of what a reader skipped or assumed."""

from collections.abc import Collection


def listed(what: str, names: Collection[str], *, most: int = 3) -> list[str]:
    """No note, or one: `what`, the count and the first few names."""
    if not names:
        return []
    first = sorted(names)[:most]
    more = ", ..." if len(names) > len(first) else "."
    return [f"{what} ({len(names):,}): {', '.join(first)}{more}"]


def all_listed(what: str, names: Collection[str]) -> list[str]:
    """As `listed`, with every name. It is for folders, any of which may hold a whole speaker."""
    return listed(what, names, most=len(names))
