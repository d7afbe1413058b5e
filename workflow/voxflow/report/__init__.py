"""The report: tables, figures, one page and a printed summary. docs/reference/reports.md lists its files."""
