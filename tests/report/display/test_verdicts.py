from types import SimpleNamespace as Stand

import numpy as np

from voxflow.config.segment import Segment
from voxflow.report.display.verdicts import _tie_break


def result(name, rate, phone_class="all"):
    entry = Stand(name=name, condition="all", system=Stand(phone_class=phone_class))
    return Stand(entry=entry, segment=Segment("0.5"), tally=Stand(rate=rate, total=np.ones(2)))


def contest(first, second):
    pairs = [Stand(second=second, difference=first.tally.rate - second.tally.rate, adjusted=1)]
    return Stand(ranked=[first, second], pairs=pairs, against_best=pairs)


def test_a_tie_break_does_not_hide_a_better_system_that_frames_otherwise():
    finer = contest(result("a", 0.96), result("b", 0.9))
    findings = Stand(
        contests=[finer],
        featured=finer.ranked,
        settings=Stand(confidence=0.95),
        trials_phrase=lambda _: "0.5 s windows",
        where=lambda **_: [*finer.ranked, result("default", 0.98), result("nasals", 1, "nasals")],
    )
    lead, other = _tie_break(findings, contest(result("a", 1), result("b", 1)))
    assert "a leads the 2 systems" in lead
    assert other == "On windows over its own frames, default gets 98.0%."
