"""A finished run whose report can be read, and built again."""

import pickle

from projects import read_rows
from voxflow.report import build_report


class Finished:
    def __init__(self, project):
        self.output = project.snakemake(cores=2)
        self.results, self.reports = project.results, project.results / "reports"

    def task(self):
        (order,) = (self.results / ".work" / "orders" / "write_report").iterdir()
        return pickle.loads(order.read_bytes())[1][0]

    def rebuilt(self, task, *, workers=1):
        return dict(build_report(task, self.results, workers=workers))

    def text(self, name):
        """With lines joined, since the summary wraps its sentences."""
        return " ".join((self.reports / name).read_text(encoding="utf-8").split())

    def rows(self, name, **wanted):
        return [row for row in read_rows(self.reports / name) if wanted.items() <= row.items()]
