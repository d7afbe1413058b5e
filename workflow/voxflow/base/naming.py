"""Ordering users' names, and turning them into file names."""

import re

import xxhash

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_.-]{0,79}")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `sx37` before `sx307`, whatever the letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def file_name(name: str) -> str:
    """One safe path component. Names that differ, if only in case, never share one."""
    if _PLAIN.fullmatch(name) and not name.endswith("."):
        return name
    readable = re.sub(r"[^\w-]+", "_", name).strip("_-")[:48]
    return f"{readable}~{xxhash.xxh3_64_hexdigest(name.encode(errors='surrogateescape'))[:10]}"
