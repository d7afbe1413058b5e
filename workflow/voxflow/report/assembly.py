from html import escape
from voxflow.naming import file_name
from voxflow.report.findings import study_findings
from voxflow.report.caveats import study_caveats
from voxflow.report.summary import summary_text
from voxflow.report.formats import csv_file
from voxflow.report.listings import HEADERS, split_file, manifest_file


def report_files(task, results, *, workers):
    studies = [study_findings(p, results, task.config.report, workers=workers) for p in task.studies]
    files = {"summary.txt": summary_text([(f, study_caveats(f)) for f in studies], task.inputs)}
    files["manifest.csv"] = manifest_file(task.inputs)
    for f in studies:
        folder = file_name(f.plan.name)
        rows = [
            r.entry.main
            | {"condition": r.entry.condition, "segment_s": r.segment}
            | r.figures()
            | r.entry.others
            | {"system": r.entry.name}
            for r in f.results
        ]
        files[f"{folder}/accuracy.csv"] = csv_file(rows)
        files[f"{folder}/split.csv"] = split_file(f.plan)
        for name, header in HEADERS.items():
            files[f"{folder}/{name}"] = header + b"".join(
                r.outcome.listings[name] for r in f.where(segment=f.main_segment)
            )
    files["index.html"] = (
        f"<!doctype html><meta charset=utf-8><pre>{escape(files['summary.txt'].decode())}</pre>".encode()
    )
    return files
