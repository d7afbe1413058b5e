"""Publications' table layouts and printed figures. A study picks one with `tables`."""

from collections.abc import Callable

from voxflow.report.display.papers import antal, nangalia, protocols
from voxflow.report.display.papers.printed import Context
from voxflow.report.document import Block

LAYOUTS: dict[str, Callable[[Context], list[Block]]] = {
    "antal": antal.blocks,
    "nangalia": nangalia.blocks,
    "reynolds": protocols.reynolds,
    "sincnet": protocols.sincnet,
}
