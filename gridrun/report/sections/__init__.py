"""A data set's sections. Each module's `section` returns None where it does not apply."""

from gridrun.analysis.decisions import Decision
from gridrun.analysis.findings import Findings
from gridrun.analysis.results import Results
from gridrun.report.exhibits import Section
from gridrun.report.sections import (
    choices,
    cohorts,
    covariates,
    decision,
    errors,
    evidence,
    genes,
    learning,
    numbers,
    samples,
    signatures,
    survival,
)
from gridrun.report.subject import Subject

_IN_ORDER = [covariates, signatures, cohorts, genes, decision, survival, numbers]
_IN_ORDER += [evidence, learning, choices, errors]


def sections(results: Results, found: Findings, decided: Decision | str) -> list[Section]:
    """Only the samples are described where no configuration finished."""
    subject = found["best_cell"] and Subject(results, found, decided)
    parts = [module.section(subject) for module in _IN_ORDER if subject]
    return [part for part in [*parts, samples.section(results, found)] if part]
