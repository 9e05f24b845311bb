"""Collapsing probes or transcripts to genes, within each sample, in training and in prediction."""

from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Matrix, Strings, row_blocks
from gridrun.core.errors import some
from gridrun.data.genes import match_genes

Rule = Literal["mean", "sum"]


class Collapse(NamedTuple):
    rule: Rule
    gene_of: dict[str, str]  # by probe

    def apply(self, expression: Matrix, probes: Strings) -> tuple[Matrix, Strings, list[str]]:
        """The values of the genes that have all their probes here, their names, and notes.

        A missing value is passed over, unless it is all that a sample has of a gene.
        """
        distinct = pd.Index(probes, dtype=object).unique()
        places, notes = match_genes(self.gene_of, distinct)
        owners = np.array(list(self.gene_of.values()), object)
        partial = pd.Index(owners).isin(owners[places < 0])
        if lacking := dict.fromkeys(owners[partial & (places >= 0)]):
            notes.append(f"{len(lacking):,} gene(s) lack some of their probes: {some(lacking, 4)}.")
        numbers = np.full(len(distinct), -1)
        numbers[places[~partial]], genes = pd.factorize(owners[~partial])
        numbers = numbers[distinct.get_indexer(pd.Index(probes, dtype=object))]
        order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers < 0) :]
        starts = np.searchsorted(numbers[order], np.arange(len(genes)))

        result, done = np.full((len(expression), len(genes)), np.nan), 0
        for block in row_blocks(expression):
            values = block.take(order, axis=1)
            counts = np.add.reduceat(~np.isnan(values), starts, axis=1, dtype=np.int64)
            sums = np.add.reduceat(np.where(np.isnan(values), 0, values), starts, axis=1)
            out, done = result[done : done + len(block)], done + len(block)
            np.divide(sums, counts if self.rule == "mean" else 1, out=out, where=counts > 0)
        return result, genes, notes

    def is_needed(self, names: Strings) -> bool:
        """Whether these are the names of probes, and not of the genes already."""
        sides = (self.gene_of, dict.fromkeys(self.gene_of.values()))
        probes, genes = (np.count_nonzero(match_genes(side, names)[0] >= 0) for side in sides)
        return bool(probes >= genes)

    def variables(self) -> dict[str, xr.Variable]:
        """As the cube and `gridrun.load` hold it."""
        probes, genes = np.array(list(self.gene_of.items()), object).T
        return {
            "probe": xr.Variable("probe", probes),
            "probe_gene": xr.Variable("probe", genes, {"collapse": self.rule}),
        }

    @classmethod
    def found_in(cls, data: xr.Dataset) -> Self | None:
        if "probe_gene" not in data:
            return None
        genes = data["probe_gene"]
        pairs = zip(genes["probe"].values.tolist(), genes.values.tolist(), strict=True)
        return cls(genes.attrs["collapse"], dict(pairs))
