"""Putting the report together: which parts it has, and the files that they become."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from voxflow.base.machine import in_processes
from voxflow.base.naming import file_name
from voxflow.config.run import Config
from voxflow.corpus.inputs import Inputs
from voxflow.report.analysis import listings
from voxflow.report.analysis.comparisons import compared_systems
from voxflow.report.analysis.contests import study_findings
from voxflow.report.analysis.entries import named_systems
from voxflow.report.analysis.findings import Findings
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.analysis.trial_lists import ListFindings, list_findings
from voxflow.report.display import (
    accuracy,
    caveats,
    errors,
    keys,
    methods,
    profiles,
    signals,
    trial_lists,
    typeface,
    verdicts,
)
from voxflow.report.display.classes import class_blocks
from voxflow.report.display.contests import contest_blocks
from voxflow.report.display.corpus import corpus_blocks, corpus_line
from voxflow.report.display.list_methods import list_methods
from voxflow.report.display.page import page_html
from voxflow.report.display.papers import LAYOUTS, antal
from voxflow.report.display.papers.printed import Context, obstacle
from voxflow.report.display.plotting import render
from voxflow.report.display.ranking import ranking_blocks
from voxflow.report.display.speakers import breakdown_blocks
from voxflow.report.display.summary import Headline, accuracy_grid, summary_text
from voxflow.report.display.verification import verification_blocks
from voxflow.report.document import Block, Chart, Key, Note, Part, Section, Table
from voxflow.report.formats import csv_file, heading, shown_columns
from voxflow.report.latex import latex_file
from voxflow.report.wording import printable


def _sections(contents: dict[str, Sequence[Block]]) -> list[Section]:
    """Without empty tables, and the sections that this leaves empty."""
    kept = {
        title: [block for block in blocks if not isinstance(block, Table) or block.rows]
        for title, blocks in contents.items()
    }
    return [Section(title, blocks) for title, blocks in kept.items() if blocks]


def _stamp(inputs: Inputs, *, automatic: bool) -> str:
    marks = {"Synthetic speech.": inputs.corpus.synthetic, caveats.AUTOMATIC: automatic}
    return " ".join(text for text, applies in marks.items() if applies)


def _qualified(sections: list[Section], caveat: str) -> list[Section]:
    """A table of rates takes the study's caveat along."""
    for table in (block for section in sections for block in section.blocks if isinstance(block, Table)):
        if table.shaded or {"system", "accuracy", "first"} & table.rows[0].keys():
            table.caveat = f"{table.caveat} {caveat}".strip()
    return sections


def _names_key(plan: StudyPlan, names: Collection[str]) -> Key:
    return keys.names_key({name: own for name, own in named_systems(plan.study).items() if name in names})


def _marked(block: Block) -> Block:
    """A CSV has no caption, so a column says that its classes rest on automatic labels."""
    if not isinstance(block, Table) or not block.rows or "phone_class" not in block.rows[0]:
        return block
    rows = [{**row, "labels": "" if row["phone_class"] == "all" else "automatic"} for row in block.rows]
    return replace(block, rows=rows, shown=block.shown or list(block.rows[0]))


def _methods_file(paragraphs: Sequence[str]) -> dict[str, bytes]:
    return {"methods.txt": printable("\n\n".join(paragraphs) + "\n").encode()}


def _listings(findings: Findings) -> Iterator[tuple[str, bytes]]:
    outcomes = [result.outcome for result in findings.where(segment=findings.main_segment)]
    for name, header in listings.HEADERS.items():
        yield name, b"".join([header, *(outcome.listings.pop(name) for outcome in outcomes)])
    yield "split.csv", listings.split_file(findings.plan)


def _split_study(findings: Findings, inputs: Inputs, *, closing: str) -> tuple[Part, Headline]:
    """`closing` ends its methods."""
    plan, layout = findings.plan, findings.plan.study.tables
    method_text = methods.for_a_paper(methods.methods_paragraphs(findings, inputs), closing)
    profile = profiles.read_profile(plan)
    published = (
        LAYOUTS[layout](Context(findings, inputs, profile, obstacle(plan.study, inputs))) if layout else []
    )
    described: list[Block] = []
    if profile and layout != "antal":
        described = [
            profiles.duration_table(profile),
            profiles.variance_table(profile),
            *profiles.cluster_blocks(profile),
        ]
    subject = errors.erring(findings) or next(iter(findings.featured), None)
    classes = class_blocks(findings, antal.GROUPS if layout == "antal" else {})
    contents: dict[str, Sequence[Block]] = {
        "": [_names_key(plan, {result.entry.name for result in findings.results})],
        "Beside the publication": published,
        "Which system is best": contest_blocks(findings),
        "What went wrong": errors.error_blocks(findings, inputs),
        "Accuracy": [
            *accuracy.condition_blocks(findings),
            *accuracy.segment_blocks(findings),
            accuracy.accuracy_table(findings),
            *(breakdown_blocks(findings, subject) if subject else []),
            *accuracy.repeat_tables(findings),
            accuracy.choice_table(findings),
        ],
        "Classes and durations": [*profiles.profile_notes(plan), *classes, *described],
        "Ranks": ranking_blocks(findings),
        "Verification": verification_blocks(findings),
        "Methods": [
            *map(Note, method_text),
            *(signals.method_charts(plan) if layout == "nangalia" else []),
        ],
    }
    automatic = caveats.automatic_labels(findings, inputs)
    if automatic:
        contents = {title: [*map(_marked, blocks)] for title, blocks in contents.items()}
    folder, stamp = f"{file_name(plan.name)}/", _stamp(inputs, automatic=automatic)
    files = dict(_listings(findings)) | _methods_file(method_text)
    sections = _qualified(_sections(contents), caveats.session_caveat(findings))
    part = Part(plan.name, folder, sections, stamp, plan.study.description, files)
    notes = [*filter(None, [obstacle(plan.study, inputs)]), *caveats.study_caveats(findings)]
    return part, Headline(plan.name, verdicts.verdicts(findings), notes, accuracy_grid(findings))


def _list_study(
    findings: ListFindings, plan: StudyPlan, inputs: Inputs, *, closing: str
) -> tuple[Part, Headline]:
    method_text = methods.for_a_paper(list_methods(findings, plan, inputs), closing)
    contents: dict[str, Sequence[Block]] = {
        "": [_names_key(plan, {own.name for own in findings.listed.runs})],
        **trial_lists.sections(findings, inputs),
        "Methods": [*map(Note, method_text)],
    }
    sections = _qualified(_sections(contents), trial_lists.session_caveat(findings))
    labelled = any(own.system.needs_labels for own in findings.listed.runs)
    stamp = _stamp(inputs, automatic=labelled and inputs.settings.labels == "auto")
    files = {"scores.csv": findings.scores_csv} | _methods_file(method_text)
    part = Part(plan.name, f"{file_name(plan.name)}/", sections, stamp, plan.study.description, files)
    notes = [*trial_lists.caveats(findings, plan)]
    table = replace(
        trial_lists.figure_table(findings), caption="", shown=["system", "eer", "min_dcf", "cllr"]
    )
    return part, Headline(plan.name, trial_lists.verdicts(findings), notes, table)


def _words(block: Block) -> list[str]:
    """Those that a reader may need explained."""
    if isinstance(block, Key):
        return [*block.meanings.values()]
    if isinstance(block, Note):
        return [block.text]
    headings = [heading(block, own) for own in shown_columns(block)] if isinstance(block, Table) else []
    return [block.title, block.caption, *headings]


def _title(config: Config) -> str:
    tasks = {"verification" if study.trials else "identification" for study in config.selected.values()}
    return config.report.title or f"Speaker {' and '.join(sorted(tasks))} report"


def _table_files(part: Part) -> Iterator[tuple[str, bytes]]:
    yield from ((part.folder + name, data) for name, data in part.listings.items())
    for table in (block for block in part.blocks if isinstance(block, Table)):
        yield f"{part.folder}{table.name}.csv", csv_file(table.rows)
        yield f"{part.folder}{table.name}.tex", latex_file(table, part)


def _figures(parts: Sequence[Part], *, workers: int) -> dict[str, tuple[bytes, bytes]]:
    # Imported before the fork, so that it is paid for once.
    import matplotlib.backends.backend_pdf
    import matplotlib.backends.backend_svg  # noqa: F401

    typeface.register()
    calls = {
        part.folder + block.name: partial(render, block, part.stamp)
        for part in reversed(parts)  # The example takes longest, so it starts first.
        for block in part.blocks
        if isinstance(block, Chart)
    }
    return dict(zip(calls, in_processes([*calls.values()], workers=workers), strict=True))


def report_files(
    config: Config, inputs: Inputs, plans: Sequence[StudyPlan], drawn: signals.Example, *, workers: int
) -> dict[str, bytes]:
    software, config_text = methods.versions(inputs, config), methods.resolved_config(config)
    files = {
        "manifest.csv": listings.manifest_file(inputs, results=config.results),
        "config.yaml": config_text.encode(),
    }
    if inputs.corpus.synthetic:  # So that the manifest, read as a corpus, is known to be synthetic too.
        files["SYNTHETIC.txt"] = f"{caveats.SYNTHETIC}\n".encode()
    closing, parts, headlines = f"The seed was {config.seed}. Software: {software}.", [], []
    for plan in plans:
        if plan.listed:
            listed = list_findings(plan.listed, compared_systems(plan.study), config.report)
            part, headline = _list_study(listed, plan, inputs, closing=closing)
        else:
            findings = study_findings(plan, config.report, workers=workers)
            part, headline = _split_study(findings, inputs, closing=closing)
        parts.append(part)
        headlines.append(headline)
    parts.append(Part("Corpus", "", _sections({"": corpus_blocks(inputs)})))
    if first := next((plan for plan in plans if plan.experiments), None):
        stamp = _stamp(inputs, automatic=inputs.settings.labels == "auto")
        parts.append(
            Part("Example", "", _sections({"": [signals.example_chart(drawn, first, inputs)]}), stamp)
        )
    text = " ".join(words for part in parts for block in part.blocks for words in _words(block))
    parts.append(
        Part("Terms", "", _sections({"": [keys.terms_key(text, confidence=config.report.confidence)]}))
    )
    figures = _figures(parts, workers=workers)
    files |= {f"{path}.pdf": pdf for path, (_, pdf) in figures.items()}
    files |= dict(file for part in parts for file in _table_files(part))
    files["summary.txt"] = summary_text(headlines, caveats.corpus_caveats(inputs))
    files["index.html"] = page_html(
        parts,
        {path: svg for path, (svg, _) in figures.items()},
        title=_title(config),
        subtitle=f"{Path(config.corpus.path).name}: {corpus_line(inputs)}",
        warnings=caveats.corpus_caveats(inputs),
        headlines=headlines,
        software=software,
        uses_encoder=methods.uses_encoder(config),
        config=config_text,
    )
    return files
