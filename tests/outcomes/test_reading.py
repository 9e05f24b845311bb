"""Reading times, events and targets."""

import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun import InputError
from gridrun.data.sources.file import read_file
from gridrun.data.sources.memory import as_dataset
from tests.helpers import planted_outcome

X, OUTCOME = planted_outcome("survival", 40, 30)
TIME, EVENT = 100 * OUTCOME["time"], OUTCOME["event"]


@pytest.fixture
def read(folder):
    def read(columns, **roles):
        table = pd.DataFrame(X, [f"s{row}" for row in range(len(X))]).add_prefix("G")
        table.assign(**columns).rename_axis("sample").to_csv("table.csv")
        return read_file("table.csv", **roles)

    return read


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        (1, 0),
        (1.0, 0.0),
        (True, False),
        ("TRUE", "FALSE"),
        ("yes", "no"),
        ("Dead", "Alive"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
        ("relapse", "censored"),
        ("Recurred", "Not Recurred"),
    ],
)
def test_every_usual_spelling_gives_the_same_events(read, yes, no):
    dataset = read({"t": TIME, "e": np.where(EVENT, yes, no)}, time="t", event="e")
    np.testing.assert_array_equal(dataset.outcome.values, np.column_stack([TIME, EVENT]))
    assert len(dataset.genes) == 30
    assert f"{str(yes).removesuffix('.0')!r} ({EVENT.sum()}) is the event" in " ".join(
        dataset.notes
    )


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [("status", 2, 1), ("censored", 0, 1), ("status", "D", "A"), ("relapse_free", "no", "yes")],
)
def test_an_ambiguous_event_is_asked_about_and_can_be_named(read, name, yes, no):
    columns = {"t": TIME, name: np.where(EVENT, yes, no)}
    with pytest.raises(InputError, match=f"Which value .* dataset.event={name}:"):
        read(columns, time="t", event=name)
    assert read(columns, time="t", event=f"{name}:{yes}").outcome.event.tolist() == EVENT.tolist()


def test_several_values_can_be_events(read):
    columns = {"t": TIME, "cause": np.arange(40) % 3}
    assert read(columns, time="t", event="cause:1+2").outcome.event.sum() == 26
    with pytest.raises(InputError, match="has no value 5"):
        read(columns, time="t", event="cause:5")


def test_missing_and_negative_times_are_left_out_and_zero_is_kept(read):
    time = np.append(["0", "-3", "", "[Not Available]"], TIME[4:])
    event = np.append(1 * EVENT[:-1], "NA")
    dataset = read({"t": time, "e": event}, time="t", event="e")
    assert dataset.samples.tolist() == ["s0", *(f"s{row}" for row in range(4, 39))]
    notes = " ".join(dataset.notes)
    assert "no t or no e: s2, s3, s39" in notes
    assert "negative t: s1" in notes
    assert "t of 0: s0" in notes


def test_a_decimal_comma_is_read_and_thousands_are_not_guessed(read):
    assert read({"y1": [f"{n},5" for n in range(40)]}, target="y1").outcome.values[3] == 3.5
    with pytest.raises(InputError, match="must be plain numbers, unlike 1,200"):
        read({"y1": ["1,200", *map(str, range(39))]}, target="y1")


@pytest.mark.parametrize(
    ("roles", "problem"),
    [
        ({"time": "t"}, "both dataset.time and dataset.event"),
        ({"target": "t", "label": "e"}, "Name one outcome"),
        ({"label": "t"}, "dataset.target=t"),
        ({"target": "e"}, "dataset.label=e"),
        ({"time": "e", "event": "t"}, "must be plain numbers"),
        ({"time": "t", "event": "t"}, "Is it a time"),
        ({"time": "t", "event": "e", "covariates": ["t"]}, "both the outcome and a covariate"),
        ({"time": "t", "event": "e", "covariates": ["years"]}, "gives the outcome away"),
        ({"time": "t", "event": "e", "covariates": ["vital"]}, "gives the outcome away"),
    ],
)
def test_a_mistake_in_the_roles_is_named(read, roles, problem):
    columns = {"t": TIME, "e": np.where(EVENT, "Dead", "Alive"), "years": TIME / 12}
    with pytest.raises(InputError, match=problem):
        read(columns | {"vital": 1 + EVENT}, **roles)


def test_columns_that_give_the_outcome_away_are_not_genes(folder):
    random = np.random.default_rng(0)
    leaks = {"K1": np.log(TIME), "K2": EVENT + 0.5, "K3": np.where(EVENT, 30.4 * TIME, np.nan)}
    leaks |= dict(zip(["PFI.time", "DSS", "IC50"], random.random((3, 40)), strict=True))
    genes = pd.DataFrame(X).add_prefix("G").rename(columns={"G3": "OS9", "G4": "EFS"})
    table = pd.concat([genes.iloc[:, :15], pd.DataFrame(leaks), genes.iloc[:, 15:]], axis=1)
    assert as_dataset(table, time=TIME, event=EVENT).genes.tolist() == list(genes)
    assert "K1" not in as_dataset(table, target=TIME).genes
    assert "K1" in as_dataset(table, target=TIME, keep="K1").genes


def test_other_endpoints_are_known_by_name_and_genes_like_them_stay():
    leaks = [
        "os",
        "pfs",
        "t.dmfs",
        "e_os",
        "DRFS",
        "OS_YRS",
        "OS_5Y",
        "DEATH_5Y",
        "dss_cr",
        "fustat",
        "relapse",
        "pIC50",
    ]
    genes = ["Os", "OS9", "OS-9", "DSS1", "EFS", "BCR", "TTR", "TTPA", "FUS", "Os.4.1.S1_at"]
    names = [*(f"gene_{n}" for n in range(30)), *leaks, *genes]
    table = pd.DataFrame(np.random.default_rng(0).random((40, len(names))), columns=names)
    assert as_dataset(table, time=TIME, event=EVENT).genes[30:].tolist() == genes


def test_columns_made_from_the_time_are_not_genes_and_sparse_counts_are():
    random = np.random.default_rng(0)
    X, outcome = planted_outcome("survival", 90, 2000)
    time, event = np.ceil(300 * outcome["time"]), outcome["event"]
    counts = random.poisson(np.exp(3 * (X[0] - 10.5)), X.shape)
    made = [
        np.minimum(time, 100),
        time // 120,
        event & (time < 150),
        np.where(event, time, -time),
        np.where(random.random(90) < 0.5, time, time * random.random(90)),
    ]
    table = pd.DataFrame(np.column_stack([counts, *made])).add_prefix("G")
    assert as_dataset(table, time=time, event=event).genes.tolist() == list(table)[:2000]


@pytest.mark.parametrize(("n_events", "problem"), [(3, "3 event"), (7, "Set cv.folds=7")])
def test_too_few_events_are_refused(run, n_events, problem):
    with pytest.raises(InputError, match=problem):
        run(X, time=TIME, event=np.arange(40) < n_events, selector=None, folds=10)


@pytest.mark.parametrize("roles", [{"time": "t", "event": "e"}, {"target": "t"}])
def test_what_load_returns_has_the_same_outcome(read, roles):
    direct = read({"t": TIME, "e": 1 * EVENT, "time": np.arange(40) % 2}, **roles)
    again = as_dataset(gridrun.load("table.csv", **roles))
    assert again.kind is direct.kind
    np.testing.assert_array_equal(again.outcome.values, direct.outcome.values)
