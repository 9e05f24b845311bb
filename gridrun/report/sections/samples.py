"""Who the samples are, and how the files were read. It applies where either is known."""

from gridrun.analysis.findings import Findings
from gridrun.analysis.results import Results
from gridrun.report.exhibits import Listing, Section

_TITLE = "Who are the samples, and how were they read?"


def section(results: Results, found: Findings) -> Section | None:
    notes = [note for note in found["notes"] if note not in found["cautions"]]
    if not results.fields["characteristics"]:
        return Section(_TITLE, [], notes, folded=True) if notes else None
    headings, *rows = results.fields["characteristics"]
    columns = dict.fromkeys(headings[:2], "") | dict.fromkeys(headings[2:], "s")
    caption = "Counts with their share of the column, and medians with their quartiles."
    table = Listing("characteristics", "The samples’ characteristics", caption, columns, rows, 80)
    return Section(_TITLE, [table], notes, items=["20b"], folded=True)
