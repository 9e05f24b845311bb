"""Made-up cohorts: one disease, measured in laboratories that each shift and stretch every gene."""

import numpy as np
import pandas as pd

N_GENES, N_MARKERS = 300, 40


def laboratory(seed, sizes=(20, 20), effect=1.5, shift=1.0):
    """Logarithms as samples × genes, and `class`. The first `N_MARKERS` genes carry the classes."""
    biology, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    levels, effects = biology.normal(8, 2, N_GENES), np.zeros((3, N_GENES))
    effects[1:, :N_MARKERS] = effect * biology.choice([-1, 1], (2, N_MARKERS))
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = levels + effects[y] + random.normal(size=(len(y), N_GENES))
    X = X * (1 + 0.2 * np.tanh(shift * random.normal())) + random.normal(0, shift, N_GENES)
    table = pd.DataFrame(X.round(4), [f"GSM{seed}{row:04}" for row in range(len(y))])
    return table.add_prefix("g").rename_axis("sample").assign(**{"class": [f"c{c}" for c in y]})


def as_counts(table):
    reads = np.random.default_rng(0).poisson(2 ** table.iloc[:, :-1].clip(upper=25))
    return pd.DataFrame(reads, table.index, table.columns[:-1]).join(table["class"])


def stacked(tables):
    """The arguments of `gridrun.run` for these tables as one."""
    cohort = np.repeat([f"lab{number}" for number in range(len(tables))], list(map(len, tables)))
    return {"dataset": pd.concat(tables), "label": "class", "cohort": cohort}


def write(tables):
    """Each table as a file and a sheet. Returns the options of `dataset=cohorts`."""
    for name, table in tables.items():
        table.drop(columns="class").T.rename_axis("gene").to_csv(f"{name}.csv")
        table["class"].to_csv(f"{name}.sheet.csv")
    return {"path": [f"{n}.csv" for n in tables], "samples": [f"{n}.sheet.csv" for n in tables]}
