"""Publications' table layouts and printed figures. A study picks one with `tables`."""

from collections.abc import Callable

from voxflow.report.document import Block
from voxflow.report.papers import antal, nangalia, protocols
from voxflow.report.papers.printed import Context

LAYOUTS: dict[str, Callable[[Context], list[Block]]] = {
    "antal": antal.blocks,
    "nangalia": nangalia.blocks,
    "reynolds": protocols.reynolds,
    "sincnet": protocols.sincnet,
}
