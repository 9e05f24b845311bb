"""The tutorial's commands, on made-up files of the kinds that it starts from."""

import json
import re
import shlex
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from gridrun.model import predict
from tests.helpers import ROOT, planted

DATA = planted(30, 40, shift=3)
COUNTS = pd.DataFrame(2**DATA.X).round(3)
CLASSES = np.array(["control", "treated"])[DATA.y]


def follow(title):
    """Run a section's commands on a small grid, and return the summary of its report."""
    section = (ROOT / "docs/tutorial.md").read_text().split(f"## {title}")[1].split("\n## ")[0]
    for line in re.findall(r"^gridrun (.*)", section.replace("\\\n", ""), re.MULTILINE):
        first, *rest = words = shlex.split(line)
        if "=" in first:
            output = Path(words[-1].removeprefix("output="))
            first, rest = "run", [*words, "k=5", "cv.repeats=1", "cluster.workers=1"]
        assert import_module(f"gridrun.cli.{first}").main(rest) == 0
    assert (output / "report.html").exists()
    (summary,) = json.loads((output / "summary.json").read_text())["datasets"].values()
    return summary


def test_from_cbioportal_to_a_report(folder):
    patients = pd.Series([f"TCGA-ZZ-{1000 + number}" for number in range(30)], name="PATIENT_ID")
    table = COUNTS.set_axis(patients + "-01").add_prefix("G").T.rename_axis("Hugo_Symbol")
    table.insert(0, "Entrez_Gene_Id", range(100, 140))
    table.to_csv("data_mrna_seq_v2_rsem.txt", sep="\t")
    sheets = {"sample": {"SAMPLE_ID": patients + "-01"}, "patient": {"SUBTYPE": CLASSES}}
    for kind, fields in sheets.items():
        rows = patients.to_frame().assign(**fields)[::-1].to_csv(sep="\t", index=False)
        above = "#Patient\tName\n#Patient\tAbout it\n#STRING\tSTRING\n#1\t1\n"
        Path(f"data_clinical_{kind}.txt").write_text(above + rows)
    assert follow("A cBioPortal study")["estimate"]["value"] > 0.9


def test_from_salmon_to_a_report_and_predictions(folder):
    names = [f"S{number:02}" for number in range(1, 31)]
    transcripts = pd.Series([f"ENST{number:011}" for number in range(40)])
    for name, (_, reads) in zip(names, COUNTS.iterrows(), strict=True):
        Path("quants", name).mkdir(parents=True)
        columns = {"Name": transcripts + ".2", "Length": 900, "EffectiveLength": 750.5}
        table = pd.DataFrame(columns | {"TPM": reads / reads.sum() * 1e6, "NumReads": reads})
        table.to_csv(f"quants/{name}/quant.sf", sep="\t", index=False)
    pd.DataFrame({"sample": names, "condition": CLASSES}).to_csv("sheet.csv", index=False)
    genes = [f"G{number % 20}" for number in range(40)]
    pd.DataFrame({"transcript": transcripts, "gene": genes}).to_csv("tx2gene.csv", index=False)
    assert follow("A folder of salmon files")["estimate"]["value"] > 0.9
    (model,) = Path("treatment/panels").glob("*.npz")
    assert predict(model, "quants").predicted.values.tolist() == CLASSES.tolist()
