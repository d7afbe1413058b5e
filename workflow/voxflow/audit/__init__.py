"""Everything wrong with a corpus, found at once and before any training."""

from voxflow.audit.cache import Stamp, stamp
from voxflow.audit.inspection import Audit, audit
from voxflow.audit.summary import summarize

__all__ = ["Audit", "Stamp", "audit", "stamp", "summarize"]
