"""From a cube to `summary.json`, `report.html`, and the figures and tables beside them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from gridrun.analysis.decisions import aim_of
from gridrun.analysis.kept import CONTROLS, SUMMARY, identity, kept_controls
from gridrun.analysis.results import Cube
from gridrun.core.errors import InputError, unknown
from gridrun.core.options import description, option_names
from gridrun.grid.chores import Crew
from gridrun.metrics.base import Metric
from gridrun.metrics.trials import N_DRAWS
from gridrun.report import words
from gridrun.report.chapters import AXES, MOST_DRAWN, Chapter, Wanted, files_of, write_chapters
from gridrun.report.checklist import checklist
from gridrun.report.exhibits import Listing, Section
from gridrun.report.files import replace_files
from gridrun.report.study_sections import comparison, overview

REPORT = "report.html"
_FORMATS = ["svg", "pdf", "png"]


def write_report(
    output: str | Path,
    controls: Mapping[str, dict[str, Any]] | None = None,
    *,
    metric: str | None = None,
    figures: str | Sequence[str] = (),
    dataset: str | Sequence[str] = (),
    crew: Crew | None = None,
    **asked: float,
) -> str:
    """Write every file of the run in the folder `output`, and return the answer in words.

    `controls` holds the controls' results by data set. By default, those that were kept are used.
    `metric` is a name such as "auc": by default the run's.
    `figures` is "pdf", "png" or both, to be saved beside each SVG file.
    `dataset` names those whose own figures are drawn: by default all, or none of more than 20.
    `crew` is for a run, whose workers then share the data sets.
    `specificity`, `sensitivity` and `prevalence` are as for `gridrun.run`: by default the run's.
    """
    cube = Cube(output, metric)
    formats = list(dict.fromkeys(["svg", *_chosen("figure format", figures, _FORMATS)]))
    drawn = _chosen("data set", dataset, cube.names)
    if not drawn and len(cube.names) <= MOST_DRAWN:
        drawn = cube.names
    output, attrs = cube.output, cube.root.attrs
    aim = aim_of(attrs, asked)
    controls = kept_controls(output, attrs) if controls is None else _plain(controls)
    wanted = Wanted(formats, frozenset(drawn), aim)
    chapters = write_chapters(cube, controls, wanted, crew)

    by_dataset = {chapter.name: chapter.found for chapter in chapters}
    if asked and not any(len(found["classes"]) == 2 for found in by_dataset.values()):
        raise InputError(f"{next(iter(asked))} takes two classes.")
    means = {axis: pd.concat(chapter.means[axis] for chapter in chapters) for axis in AXES}
    compared = (comparison(axis, means[axis], cube.metric) for axis in AXES)
    across = [section for section in compared if section]
    summary = {"gridrun": attrs["versions"]["gridrun"], "command": attrs.get("command")}
    summary |= aim.given
    files = _page_files(attrs, cube.metric, chapters, across, formats)
    files[SUMMARY] = _json(summary | {"metric": cube.metric.name, "datasets": by_dataset})
    if controls:
        files[CONTROLS] = _json({"cube": identity(attrs), "datasets": controls})
    Cube(cube.root)  # raises if another run has replaced the cube meanwhile
    replace_files(output, files)
    return f"{words.in_terminal(by_dataset, cube.metric)}\n\nReport: {output / REPORT}"


def _chosen(kind: str, given: str | Sequence[str], known: list[str]) -> list[str]:
    if isinstance(given, str):
        given = [given] if given in known else given.split(",")
    for name in given:
        if name not in known:
            raise unknown(kind, name, known)
    return list(given)


def _page_files(
    attrs: Mapping[str, Any],
    metric: Metric,
    chapters: list[Chapter],
    across: list[Section],
    formats: list[str],
) -> dict[str, str | bytes]:
    opening = overview({chapter.name: chapter.found for chapter in chapters}, metric)
    every = [part for chapter in chapters for part in chapter.sections]
    tripod = checklist(every)
    files: dict[str, str | bytes] = {}
    files |= files_of("", [Section("", opening), *across, tripod], formats)
    for chapter in chapters:
        files |= chapter.files

    environment = templates()
    environment.tests["clear"] = lambda found: words.beats_chance(found, metric)
    environment.tests["doubtful"] = lambda found: words.answer(found, metric).cautions
    page = environment.get_template("page.html").render(
        attrs=attrs,
        metric=metric,
        chapters=chapters,
        opening=opening,
        across=across,
        tripod=tripod,
        draft=_draft(chapters, metric),
        described=_described(attrs["config"], chapters),
        further_methods=list(dict.fromkeys(part.methods for part in every if part.methods)),
        formats=formats,
        most_drawn=MOST_DRAWN,
        words=words,
        n_draws=N_DRAWS,
        config=json.dumps(attrs["config"], indent=2, ensure_ascii=False),
    )
    return {REPORT: page} | files


def _draft(chapters: list[Chapter], metric: Metric) -> Section:
    """For each data set: its answer, what each of its sections found, and its cautions."""
    paragraphs = []
    for name, _, found, parts, *_ in chapters:
        if found["recommendation"]:
            texts = (text for part in parts if not part.folded for text in part.text)
            paragraphs += [words.result(name, found, metric), *texts, " ".join(found["cautions"])]
    return Section("A draft of the results", [], paragraphs, folded=True)


def _described(config: Mapping[str, Any], chapters: list[Chapter]) -> dict[str, str]:
    """What each recommended method does, where it is an installed option."""
    cells = [cell for chapter in chapters if (cell := chapter.found["recommendation"])]
    options = [(axis, config[axis][cell[axis]].get("option")) for cell in cells for axis in AXES]
    found = {name: description(axis, name) for axis, name in options if name in option_names(axis)}
    return {name: text.rstrip(".") for name, text in found.items() if text}


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda exhibit: isinstance(exhibit, Listing)
    return environment


def _plain(value: Any) -> Any:
    """With None for NaN, which strict JSON lacks."""
    return json.loads(json.dumps(value), parse_constant=lambda _: None)


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False) + "\n"
