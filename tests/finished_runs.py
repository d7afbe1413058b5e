"""A finished run whose report can be read, and built again."""

from projects import read_rows


class Finished:
    def __init__(self, project):
        self.project, self.output = project, project.run(figures=True)
        self.results, self.reports = project.results, project.results / "reports"

    def task(self, **overrides):
        return self.project.plan(**overrides).report

    def text(self, name):
        """With lines joined, since the summary wraps its sentences."""
        return " ".join((self.reports / name).read_text(encoding="utf-8").split())

    def rows(self, name, **wanted):
        return [row for row in read_rows(self.reports / name) if wanted.items() <= row.items()]
