import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file
from gridrun.model import Model, fit_panel, predict
from tests.helpers import planted

TABLE = "id,1_at,2_at,3_at,4_at,5_at,class\ns1,1,10,3,7,9,a\ns2,,20,4,7,9,b\ns3,,30,,7,9,a\n"
SYMBOLS = {"1_at": "TP53", "2_at": "MYC", "3_at": "TP53", "4_at": "---", "5_at": "A /// B"}


def annotation(header, line="{0}\t{1}"):
    return "\n".join([header, *(line.format(*pair) for pair in SYMBOLS.items())]).lstrip()


@pytest.mark.parametrize(
    "text",
    [
        annotation(""),
        annotation("probe\tAlternative.symbols\tHUGO.gene.symbol", "{0}\tx\t{1}"),
        annotation("probe\tNCBI.gene.symbol\tHUGO.gene.symbol", "{0}\tNA\t{1}"),
        annotation("ID\tGENE_NAME\tGENE_SYMBOL", "{0}\ta kinase\t{1}"),
        annotation("#id\tgene\tchrom\tchromStart", "{0}\t{1}\tchr1\t5"),
        annotation("transcript_id\tgene_id\tgene_name", "{0}\tENSG1\t{1}"),
        annotation("Approved symbol\tStatus\tprobe", "{1}\tApproved\tX{0}"),
        annotation("ID\tgene_assignment\tx", "{0}\tNM_1 // {1} // y\tx").replace(
            "A /// B", "A // y /// NM_2 // B"
        ),
    ],
)
def test_the_column_of_symbols_is_found(write, text):
    dataset = read_file(write(TABLE), annotation=write(text, "annotation.txt"))
    assert list(dataset.genes) == list(SYMBOLS)
    assert list(dataset.symbols) == ["TP53", "MYC", "TP53", "4_at", "A /// B"]


@pytest.mark.parametrize(("rule", "tp53"), [("mean", [2, 4, np.nan]), ("sum", [4, 4, np.nan])])
def test_probes_are_collapsed_to_genes(write, rule, tp53):
    path = write(annotation("probe\tsymbol"), "annotation.txt")
    dataset = read_file(write(TABLE), annotation=path, collapse=rule)
    assert list(dataset.genes) == ["TP53", "MYC"]
    np.testing.assert_array_equal(dataset.expression.T, [tp53, [10, 20, 30]])
    assert "Left out 2 with no symbol or several: 4_at, 5_at." in dataset.notes


def test_gencodes_transcripts_find_their_genes_without_versions(write):
    table = (
        "Name,s1,s2\nclass,a,b\nENST00000000001.2|ENSG1|x|,1,2\nENST00000000002.1|ENSG1|y|,3,4\n"
    )
    path = write("ENST00000000001,G\nENST00000000002,G\n", "tx2gene.csv")
    assert read_file(write(table), annotation=path, collapse="sum").expression.tolist() == [
        [4],
        [6],
    ]


@pytest.mark.parametrize("names", ["gene\nA\nB\nA", "gene_id,gene_name\ng1,A\ng2,B\ng3,A"])
def test_a_tables_own_symbols_or_repeated_names_are_collapsed(write, names):
    rows = zip(names.split(), ["s1,s2", "1,2", "5,5", "3,6"], strict=True)
    table, sheet = write("\n".join(map(",".join, rows))), write("id,y\ns1,a\ns2,b", "sheet.csv")
    assert read_file(table, samples=sheet, collapse="mean").expression.tolist() == [[2, 5], [4, 5]]


def test_an_unknown_rule_is_refused(write):
    with pytest.raises(InputError, match="mean or sum"):
        read_file(write(TABLE), collapse="max")


def test_a_model_of_collapsed_genes_predicts_from_the_probes(run, folder):
    data = planted(40, 24)
    probes = pd.DataFrame(data.X.round(3)).add_suffix("_at").rename_axis("sample")
    symbols = pd.Series([f"G{n % 12}" for n in range(24)], probes.columns, name="symbol")
    symbols.to_csv("annotation.csv")
    probes.assign(label=data.y)[:30].to_csv("train.csv")
    loaded = gridrun.load("train.csv", annotation="annotation.csv", collapse="mean")
    cube = run(loaded, k=3, classifier="gnb", folds=2, preprocess="minmax")
    fit_panel(cube.encoding["output"]).save("model.npz")
    model, new = Model.load("model.npz"), probes[30:]

    expected = predict(model, new.T.groupby(symbols).mean().T).score.values
    new.T[::-1].to_csv("new.csv")
    for given in ("new.csv", new, new.add_prefix("X").assign(note="text")):
        np.testing.assert_allclose(predict(model, given).score.values, expected)
    collapsed = predict(model, "new.csv", annotation="annotation.csv", collapse="mean")
    np.testing.assert_allclose(collapsed.score.values, expected)
    with pytest.raises(InputError, match="needs all its probes"):
        predict(model, new.drop(columns=symbols.index[symbols == model.symbols[0]][0]))
