"""Everything wrong with a corpus, found at once and before any training."""

from voxflow.corpus.audit.inspection import Audit, audit
from voxflow.corpus.audit.summary import summarize

__all__ = ["Audit", "audit", "summarize"]
