"""The wording of what a reader skipped or assumed."""

from collections.abc import Collection


def listed(what: str, names: Collection[str]) -> list[str]:
    """No note, or one: `what`, the count and the first few names."""
    if not names:
        return []
    first = sorted(names)[:3]
    more = ", ..." if len(names) > len(first) else "."
    return [f"{what} ({len(names):,}): {', '.join(first)}{more}"]
