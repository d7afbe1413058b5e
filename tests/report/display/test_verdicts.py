"""Verdicts on studies whose counts are set by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

from voxflow.base.errors import VoxflowError
from voxflow.config.report import ReportSettings
from voxflow.config.study import Study
from voxflow.report.analysis import contests
from voxflow.report.analysis.comparisons import compared_systems
from voxflow.report.analysis.entries import Entry, named_systems
from voxflow.report.display.accuracy import segment_blocks
from voxflow.report.display.contests import contest_blocks
from voxflow.report.display.summary import Headline, accuracy_grid, summary_text
from voxflow.report.display.verdicts import verdicts

SPEAKERS = 16
A, B, KEPT, NASALS = "mfcc-12 gmm-2", "mfcc-12 gmm-4", "lpcc-12 gmm-2", "mfcc-12 gmm-2 nasals"
SYSTEMS = [
    {"model": {"components": [2, 4]}},
    {"features": {"kind": "lpcc", "silence": "remove"}, "model": {"components": 2}},
    {"phone_class": "nasals", "model": {"components": 2}},
]


def tally(correct, total, speakers=SPEAKERS):
    """Of each of some speakers."""
    correct, total = (np.where(np.arange(SPEAKERS) < speakers, own, 0) for own in (correct, total))
    return SimpleNamespace(correct=correct, total=total, clip_total=total, rate=correct.sum() / total.sum())


@pytest.fixture
def found(monkeypatch):
    def of(counts, **settings):
        """`counts` has each system's right and total trials on windows, and then on files."""
        study = Study(systems=SYSTEMS, segment_s=[0.5, "file"], **settings)
        entries = [Entry(name, named_systems(study)[name], "all", [], {}, {}, 1) for name in counts]
        tested = {"all": np.ones(SPEAKERS, bool)}
        roster = SimpleNamespace(segments=study.segment_s, speakers=range(SPEAKERS), tested=tested)

        def outcome(entry, *_):
            tallies = zip(study.segment_s, counts[entry.name], strict=True)
            return SimpleNamespace(tallies={segment: tally(*own) for segment, own in tallies}, common={})

        monkeypatch.setattr(contests, "Roster", lambda _: roster)
        monkeypatch.setattr(contests, "study_entries", lambda _: entries)
        monkeypatch.setattr(contests, "read_outcome", outcome)
        plan = SimpleNamespace(study=study, experiments=[], divisions={"all": []})
        return contests.study_findings(plan, ReportSettings(), workers=1)

    return of


def test_where_files_tie_the_verdict_is_on_the_windows_that_differ(found):
    own = found({A: [(80, 100), (2, 2)], B: [(90, 100), (2, 2)]})
    (verdict,) = verdicts(own)
    assert verdict.claim.startswith(f"On 0.5 s windows, {B} has the highest accuracy, 90.0% (")
    assert "On single test files, both systems tie at 100.0%." in verdict.support
    assert [row["accuracy"] for row in contest_blocks(own)[0].rows] == [90, 80, 100, 100]


def test_a_tie_that_nothing_breaks_has_no_winner(found):
    own = found({A: [(90, 100), (2, 2)], B: [(90, 100), (2, 2)]})
    assert f"{A} and {B} tie for the highest accuracy, 100.0%" in verdicts(own)[0].claim
    assert {(row["runner_up"], row["tied_with"]) for row in contest_blocks(own)[1].rows} == {("", B)}


def test_many_systems_that_tie_share_one_bar(found):
    counts = {name: [(100, 100), (2, 2)] for name in (A, B, KEPT)} | {NASALS: [(9, 10), (1, 2)]}
    assert [row["system"] for row in verdicts(found(counts))[0].leaders] == ["3 systems that tie", NASALS]


def test_a_better_system_on_other_windows_is_not_passed_over(found):
    own = found({A: [(50, 100), (2, 2)], B: [(40, 100), (2, 2)], KEPT: [(60, 80), (2, 2)]})
    assert verdicts(own)[0].support[0].startswith(f"{KEPT} reaches 75.0% on 0.5 s windows of kept frames.")
    assert [row["segment_s"] for row in contest_blocks(own)[1].rows] == ["file"]


def test_a_rate_from_one_speaker_is_withheld_from_the_terminal(found):
    own = found({A: [(90, 100), (1, 2)], NASALS: [(10, 10, 1), (2, 2)]})
    lines = summary_text([Headline("s", verdicts(own), [], accuracy_grid(own))], []).decode().splitlines()
    assert [*NASALS.split(), "100.0", "few"] in [line.split() for line in lines]


def test_a_chart_leaves_out_a_withheld_rate_and_draws_a_rough_one_hollow(found):
    own = found({A: [(90, 100), (1, 1)], NASALS: [(10, 10, 1), (2, 2)]})
    chart, figure = segment_blocks(own)[0], Figure()
    chart.draw(figure)
    points = [
        (rate, line.get_markerfacecolor() == "white")
        for line in figure.axes[0].lines
        for rate in line.get_ydata()
        if line.get_marker() not in ("", "None") and np.isfinite(rate)
    ]
    assert sorted(points) == [(90, False), (100, False), (100, False), (100, True)]  # The last covers one.
    assert "hollow" in chart.footnote and "left out" in chart.footnote


def test_tests_stay_within_the_named_comparisons(found):
    counts = {A: [(90, 100), (2, 2)], B: [(80, 100), (1, 2)], NASALS: [(9, 10), (0, 2)]}
    own = found(counts, comparisons={"Class": {"components": 2, "features": "mfcc*"}, "Size": [A, B]})
    assert [verdict.comparison for verdict in verdicts(own)] == ["Class", "Size"]
    pairs = contest_blocks(own)[2].rows
    assert {(row["comparison"], row["other"]) for row in pairs} == {("Class", NASALS), ("Size", B)}
    assert all(row["p"] == row["p_adjusted"] for row in pairs)


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ({"phone_clas": "all"}, "Did you mean `phone_class`"),
        ({"phone_class": ["all", "nasal"]}, "Did you mean `nasals`"),
        ({"group": "x"}, "Pick them by another column"),
        ([A], "Pick two or more"),
    ],
)
def test_a_comparison_that_picks_wrongly_is_refused(selector, words):
    with pytest.raises(VoxflowError, match=f"in the comparison `mine`, .*{words}"):
        compared_systems(Study(systems=SYSTEMS, comparisons={"mine": selector}))
