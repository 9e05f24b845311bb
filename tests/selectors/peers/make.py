"""Write khan.json: the genes that Weka 3.6.14 and pymrmr 0.1.11 pick of khan's first 600.

python -m tests.selectors.peers.make /usr/share/java/weka.jar
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pymrmr
from scipy.stats import zscore

from tests.helpers import KHAN


def weka_cfs(table, *options):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "khan.csv"), index=False)
        command = ["java", "-cp", sys.argv[1], "weka.attributeSelection.CfsSubsetEval", *options]
        search = ["-s", "weka.attributeSelection.BestFirst", "-i", path]
        printed = subprocess.check_output([*command, *search], text=True)
    numbers = re.search(r"Selected attributes: ([\d,]+)", printed)[1]
    return [int(number) - 1 for number in numbers.split(",")]


def mrmr(genes, labels, criterion):
    states = pd.DataFrame(np.digitize(zscore(genes, ddof=1), [-0.5, 0.5]) - 1).rename(columns=str)
    states.insert(0, "class", pd.factorize(labels)[0])
    return [int(name) for name in pymrmr.mRMR(states, criterion, 20)]


if __name__ == "__main__":
    khan = pd.read_csv(KHAN)
    genes, labels = khan.iloc[:, :600], khan["class"]
    results = {
        "cfs": weka_cfs(genes.join(labels), "-L"),  # -L turns the locally predictive genes off
        "cfs_locally_predictive": weka_cfs(genes.join(labels)),
        "mrmr_mid": mrmr(genes, labels, "MID"),
        "mrmr_miq": mrmr(genes, labels, "MIQ"),
    }
    Path(__file__).with_name("khan.json").write_text(json.dumps(results) + "\n")
