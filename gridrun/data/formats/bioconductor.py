"""Bioconductor's containers: ExpressionSet, SummarizedExperiment, DGEList and EList."""

from typing import NamedTuple

from gridrun.core.errors import unknown
from gridrun.data.formats.robjects import RObject
from gridrun.data.tables import vocabulary
from gridrun.data.tables.measures import choice_note
from gridrun.data.tables.single_cells import dense_unless_summed
from gridrun.data.tables.table import Reading, Table, is_counter, leave_out


class Container(NamedTuple):
    """Matrices of genes × samples, the usual one first, and the data frames of the two sides."""

    assays: dict[str, RObject]
    samples: RObject = RObject()
    genes: RObject = RObject()
    gene_names: RObject = RObject()


def as_container(item: RObject) -> Container | None:
    """An object's parts, if it is a container. Subclasses have the same slots."""
    if assays := item.slot("assayData"):
        members = dict(sorted(assays.members(), key=lambda pair: pair[0] != "exprs"))
        return Container(members, item.slot("phenoData", "data"), item.slot("featureData", "data"))
    if samples := item.slot("colData"):
        ranges = item.slot("rowRanges")
        assays = item.slot("assays", "data") or item.slot("assays", ".xData").member(".->data")
        names = ranges.slot("ranges", "NAMES") or ranges.slot("partitioning", "NAMES")
        genes = (ranges or item).slot("elementMetadata")
        return Container(dict(assays.members()), samples, genes, item.slot("NAMES") or names)
    for values, about in (("counts", "samples"), ("E", "targets")):
        if item.slot("class") and not item.is_frame and item.member(values):
            return Container(
                {values: item.member(values)}, item.member(about), item.member("genes")
            )
    return None


def table_of(container: Container, reading: Reading) -> Table:
    usual = max(container.assays, key=lambda name: name == reading.known_matrix)
    if (name := reading.matrix or usual) not in container.assays:
        raise unknown("assay", name, container.assays)
    assay = container.assays[name]
    expression = dense_unless_summed(assay.matrix().T, reading)
    n_samples, n_genes = expression.shape
    sheet, facts = container.samples.fields(n_samples), container.genes.fields(n_genes)
    if set(sheet.get("group", ())) == {"1"}:  # what a DGEList has when it is given no groups
        del sheet["group"]
    ids = [facts[key] for key in facts if vocabulary.is_gene_id(key)]
    symbols = [facts[key] for key in facts if vocabulary.is_symbol(key)]
    own = container.gene_names.texts() if container.gene_names else assay.dimension_names(0)
    samples = container.samples.dimension_names(0)
    table = Table(
        expression=expression,
        samples=assay.dimension_names(1) if samples is None else samples,
        genes=next(iter(ids + symbols), own) if own is None or is_counter(own) else own,
        symbols=symbols[0] if symbols else None,
        sheet=sheet,
        keep=None,
        orientation="genes_in_rows",
    )
    if len(container.assays) > 1 and not reading.matrix:
        table.notes.append(choice_note(name, container.assays))
    return leave_out(table, reading.ignore)
