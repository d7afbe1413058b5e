"""The report: tables, figures, one page and a printed summary. docs/reports.md lists its files."""
