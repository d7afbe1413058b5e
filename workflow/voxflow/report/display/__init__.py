"""How a report shows its findings: tables, figures, sentences and the page."""
