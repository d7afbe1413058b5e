"""Antal and Toderean, "Broad phonetic classes expressing speaker individuality": Tables 1 to 6, Figure 1."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from voxflow.config.segment import JOINED
from voxflow.report.analysis.findings import Result
from voxflow.report.display import profiles
from voxflow.report.display.accuracy import FIGURES, interval_words
from voxflow.report.display.classes import achieved
from voxflow.report.display.papers.printed import Context
from voxflow.report.document import Block, Row, Table
from voxflow.report.wording import counted, segment_phrase

TABLE1 = {"training": ("2 SA, 3 SI, 3 SX", 24.5), "test": ("2 SX", 6.06)}
TABLE2 = {
    "vowels": (9.66, 2.27),
    "semivowels": (2.38, 0.47),
    "nasals": (1.34, 0.38),
    "fricatives": (3.28, 0.95),
    "stops": (1.43, 0.35),
    "affricates": (0.20, 0.09),
    "silence": (6.28, 1.55),
}
TABLE6 = {
    "vowels": 41.33,
    "semivowels": 46.76,
    "nasals": 20.53,
    "fricatives": 47.35,
    "stops": 37.85,
    "affricates": 23.22,
}
RATES = {
    "table3": {
        "lpcc-12 all vq 32": 97.40,
        "lpcc-12 all gmm 32": 98.26,
        "lpcc-16 all vq 32": 99.05,
        "lpcc-16 all gmm 32": 99.05,
        "lpcc-20 all vq 32": 99.30,
        "lpcc-20 all gmm 32": 99.70,
        "lpcc-24 all vq 32": 100.0,
        "lpcc-24 all gmm 32": 99.85,
    },
    "table4": {
        "mfcc-12 vowels gmm 8": 95.39,
        "mfcc-12 nasals gmm 1": 70.31,
        "mfcc-12 fricatives gmm 4": 44.60,
        "mfcc-12 semivowels gmm 4": 41.74,
        "mfcc-12 stops gmm 4": 10.47,
        "mfcc-12 all gmm 32": 96.20,
    },
    "table5": {
        "mfcc-12 nasals gmm 2": 64.92,
        "mfcc-12 vowels gmm 2": 20.31,
        "mfcc-12 semivowels gmm 2": 19.73,
        "mfcc-12 fricatives gmm 2": 11.42,
        "mfcc-12 stops gmm 2": 10.15,
        "mfcc-12 all gmm 2": 12.38,
    },
}
"""Percent of 630 joined trials, by group and then by features, class, model and components."""
GROUPS = {
    "table3": "VQ against GMM",
    "table4": "Models of one phonetic class",
    "table5": "Classes with limited speech",
}
"""What each group of systems is about."""
_HEADINGS = {
    "printed": "Printed accuracy (%)",
    "printed_train_s": "Printed training speech (s)",
    "printed_test_s": "Printed test speech (s)",
    "duration_s": "Duration (s)",
    "printed_duration_s": "Printed duration (s)",
}


def _division(context: Context) -> Table:
    division = next(iter(context.findings.plan.divisions.values()))[0]
    rows: list[Row] = []
    for side, (role, (printed_files, printed_s)) in enumerate(TABLE1.items()):
        clips = [clip for roles in division.values() for clip in roles[side]]
        timit = context.inputs.corpus.convention == "timit"
        kinds = Counter(clip.field("text")[:2].upper() if timit else "files" for clip in clips)
        files = ", ".join(f"{count / len(division):.3g} {kind}" for kind, count in sorted(kinds.items()))
        rows.append(
            {
                "role": role,
                "utterances": files,
                "duration_s": sum(c.duration_s for c in clips) / len(division),
                "printed_utterances": printed_files,
                "printed_duration_s": printed_s,
                **context.comparable,
            }
        )
    caption = context.caption(f"Means per speaker, over {counted(len(division), 'speaker')}.")
    return Table(
        "table1", "Corpus division (the paper's Table 1)", caption, rows, _HEADINGS, list(rows[0])[:-1]
    )


def _rates(context: Context, group: str, columns: Sequence[str]) -> Table:
    findings = context.findings
    segment = JOINED if JOINED in findings.roster.segments else findings.main_segment

    def row(result: Result) -> Row:
        printed = RATES[group].get(" ".join(result.entry.main.values())) if segment == JOINED else None
        own = result.entry.main | achieved(result) | result.figures() | {"printed": printed}
        return own | result.key() | context.comparable

    results = [result for result in findings.where(segment=segment) if result.entry.system.group == group]
    caption = f"On {segment_phrase(segment)}, with {interval_words(findings)}."
    caption += " Seconds are the means that speakers really had." if "train_s" in columns else ""
    rows = [row(result) for result in results]
    # A study may sweep what the paper's columns do not show.
    ambiguous = len({tuple(own[c] for c in columns if not c.endswith("_s")) for own in rows}) < len(rows)
    shown = [*(findings.key_columns()[:-1] if ambiguous else []), *columns, *FIGURES, "printed"]
    title = f"{GROUPS[group]} (the paper's Table {group[-1]})"
    return Table(group, title, context.caption(caption), rows, _HEADINGS, shown)


def _beside(context: Context, table: Table, name: str, title: str, printed: dict[str, Row]) -> Table:
    blank = dict.fromkeys(next(iter(printed.values())))
    rows = [
        {**row, **printed.get(str(row["phone_class"]), blank), **context.comparable} for row in table.rows
    ]
    caption, shown = context.caption(table.caption), list(rows[0])[:-1]
    return replace(table, name=name, title=title, caption=caption, rows=rows, headings=_HEADINGS, shown=shown)


def blocks(context: Context) -> list[Block]:
    by_class = ["phone_class", "components", "train_s", "test_s"]
    rates = [
        _rates(context, "table3", ["features", "model"]),
        _rates(context, "table4", by_class),
        _rates(context, "table5", by_class),
    ]
    profile = context.profile
    if profile is None:
        return [_division(context), *rates]
    durations: dict[str, Row] = {
        name: {"printed_train_s": a, "printed_test_s": b} for name, (a, b) in TABLE2.items()
    }
    variances: dict[str, Row] = {name: {"printed_variance": value} for name, value in TABLE6.items()}
    table6 = profiles.variance_table(profile)
    table6.caption += " The paper does not define its variance, so only the order can be set beside it."
    return [
        _division(context),
        _beside(
            context,
            profiles.duration_table(profile),
            "table2",
            "Class durations (the paper's Table 2)",
            durations,
        ),
        *rates,
        _beside(context, table6, "table6", "Class variances (the paper's Table 6)", variances),
        *profiles.cluster_blocks(
            profile, name="figure1", title="Classes in VQ clusters (the paper's Figure 1)"
        ),
    ]
