"""What `predict` does with another laboratory's samples."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from scipy.stats import beta
from sklearn.metrics import roc_auc_score

from gridrun.analysis import estimate
from gridrun.analysis.validation import validated
from gridrun.classifiers.base import Prediction
from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.model import Model, fit_panel, predict
from gridrun.report.validation import validation_page
from tests.laboratories import as_counts, laboratory, stacked

HOME = laboratory(0, [60, 60])


def accuracy(result, table):
    return np.mean(result.predicted.values == table["class"].to_numpy())


@pytest.fixture
def output(run):
    def output(*tables, **more):
        data = stacked(tables) if len(tables) > 1 else {"dataset": tables[0], "label": "class"}
        grid = {"selector": None, "k": 50, "workers": 1} | more
        return run(**data, **grid).encoding["output"]

    return output


@pytest.mark.parametrize("train", [HOME[:80], as_counts(HOME[:80])], ids=["logs", "counts"])
def test_a_model_of_one_cohort_aligns_another(output, train):
    fit_panel(output(train, repeats=1)).save("model.npz")
    model = Model.load("model.npz")
    for sizes in [(20, 20), (36, 4)]:
        for new in (table := laboratory(1, sizes, shift=2), as_counts(table)):
            result = predict(model, new)
            assert "were aligned" in result.attrs["notes"][-1]
            assert accuracy(result, new) > 0.95
            assert result.probability.values[new["class"] == "c0"].mean() < 0.1


def test_samples_of_the_same_laboratory_are_left_as_they_are(output):
    model, new = fit_panel(output(HOME[:80], repeats=1)), HOME[80:]
    whole = predict(model, new)
    for rows in (new["class"].to_numpy() == "c1", np.arange(3), np.arange(1)):
        result = predict(model, new.iloc[rows])
        assert not result.attrs["notes"]
        xr.testing.assert_allclose(result.score, whole.score[rows])
    with pytest.raises(InputError, match="another scale"):
        predict(model, laboratory(1, [2, 1], shift=2))


def assert_each_row_on_its_own(model, batch, mixed):
    result, expected = predict(model, batch), predict(model, mixed).sel(sample=[*batch.index])
    assert not result.attrs["notes"]
    name = "score" if "score" in result else "predicted"
    np.testing.assert_allclose(result[name], expected[name])


@pytest.mark.parametrize("k", [4, 50])
def test_genes_that_move_together_are_no_other_laboratory(output, k):
    table = laboratory(0, [100, 100])
    table.iloc[:, :-1] += 2 * (factor := np.random.default_rng(0).normal(size=(200, 1)))
    model, new = fit_panel(output(table[:80], repeats=1, k=k)), table[80:]
    highest = new.iloc[np.argsort(-factor[80:, 0])]
    for batch in (highest[:1], highest[:3], highest[:20], *(new[i::15] for i in range(15))):
        assert_each_row_on_its_own(model, batch, new)


def test_the_highest_values_of_a_number_are_no_other_laboratory(run):
    table = laboratory(0, [400]).drop(columns="class")
    target = np.random.default_rng(0).normal(size=400)
    table.iloc[:, :40] += 3 * target[:, None]
    cube = run(table[:100], target=target[:100], selector=None, k=20, repeats=1, workers=1)
    batch = table[100:].iloc[np.argsort(target[100:])[-8:]]
    assert_each_row_on_its_own(fit_panel(cube.encoding["output"]), batch, table[100:])


def test_a_model_of_format_1_refuses_no_more_than_it_did(output):
    model = replace(fit_panel(output(HOME[:80], repeats=1)), reference=None)
    assert predict(model, laboratory(1, [2, 1], shift=2)).sizes["sample"] == 3
    with pytest.raises(InputError, match=r"another scale.*make the model again"):
        predict(model, as_counts(HOME[80:]))


def test_gene_pairs_are_calibrated_on_the_values_that_they_compare(output):
    table = laboratory(0, [20, 20], effect=4).iloc[:, [*range(8), -1]]
    table.iloc[:, :8] += 50 * np.arange(8)  # no two genes ever change their order
    table["g0"] = table["g1"] + np.random.default_rng(0).normal(size=40)  # but these, at random
    model = fit_panel(output(table, cv="loo", selector="anova", classifier="ktsp", k=8))
    assert predict(model, table).probability.values == pytest.approx(0.5, abs=0.25)


def test_a_dataframe_names_its_labels_and_patients(output):
    model = fit_panel(output(laboratory(0, [60, 60], effect=0.4)[:80], repeats=1))
    new = laboratory(0, [60, 60], effect=0.4)[80:].assign(patient=range(40))
    once = predict(model, new, label="class")
    assert once.attrs["metrics"]["accuracy"] == pytest.approx(accuracy(once, new))
    twice = predict(model, new.iloc[np.arange(80) // 2], label="class", group="patient")
    assert twice.attrs["intervals"]["auc"] == pytest.approx(
        once.attrs["intervals"]["auc"], abs=0.01
    )
    with pytest.raises(InputError, match="one of the table's columns"):
        predict(model, new, label="stage")


def test_a_model_of_several_cohorts_takes_one_class_or_a_rare_one_but_not_three_samples(output):
    model = fit_panel(output(*map(laboratory, range(3))))
    for sizes in [(45, 5), (0, 30), (30, 0)]:
        assert accuracy(predict(model, new := laboratory(9, sizes, shift=0.5)), new) == 1
    with pytest.raises(InputError, match="takes 8 samples or more"):
        predict(model, laboratory(9, [2, 1]))


def test_genes_that_a_platform_lacks_bring_the_offer_of_a_refit(output):
    new = laboratory(9).drop(columns=["g0", "g1", "g2"])
    several, one = output(*map(laboratory, range(3))), output(HOME[:80], repeats=1)
    for model in map(fit_panel, (several, one)):
        for table in (new, as_counts(new)):
            result = predict(model, table)
            assert "genes=FILE" in result.attrs["notes"][0]
            assert accuracy(result, new) == 1
        with pytest.raises(InputError, match="of the panel's 50 genes"):
            predict(model, new.iloc[:, 30:])
    with pytest.raises(InputError, match=r"lacks 3 of the panel's 50 genes.*genes=FILE"):
        predict(model, HOME[80:][new.columns])


@pytest.mark.parametrize("n_cohorts", [1, 3])
def test_a_refit_is_what_a_run_on_the_shared_genes_gives(output, n_cohorts):
    tables = [laboratory(seed, effect=0.6) for seed in range(n_cohorts)]
    fewer = [table.iloc[:, 30:] for table in tables]
    more = {"repeats": 2} if n_cohorts == 1 else {}
    first, second = output(*tables, **more), output(*fewer, **more)
    refit, expected = fit_panel(first, genes=fewer[0]), fit_panel(second)
    assert refit.symbols == expected.symbols
    assert refit.about["estimate"] == pytest.approx(estimate(second)._asdict())
    assert refit.about["estimate"]["value"] < estimate(first).value - 0.05
    xr.testing.assert_allclose(predict(refit, fewer[0]), predict(expected, fewer[0]))


def test_a_validations_intervals_agree_with_their_formulas():
    random = np.random.default_rng(0)
    y = np.arange(400) % 2
    margin = random.normal(y - 0.5)
    answer = Prediction((margin > 0).astype(int), np.column_stack([-margin, margin]))
    found = validated(Samples(Classes(y, ("a", "b"))), answer)["intervals"]
    right = np.sum(answer.labels == y)
    jeffreys = beta.ppf([0.025, 0.975], right + 0.5, 400 - right + 0.5)
    assert [found["accuracy"][end] for end in ("low", "high")] == pytest.approx(jeffreys, abs=0.005)
    assert found["auc"]["value"] == pytest.approx(roc_auc_score(y, margin))
    wins = margin[y == 1, None] > margin[y == 0]
    delong = np.sqrt(sum(wins.mean(axis=axis).var(ddof=1) / 200 for axis in (0, 1)))
    assert found["auc"]["high"] - found["auc"]["low"] == pytest.approx(3.92 * delong, rel=0.1)

    twice = Samples(Classes(y, ("a", "b")), np.arange(400)).take(rows := np.arange(800) // 2)
    again = validated(twice, Prediction(answer.labels[rows], answer.scores[rows]))["intervals"]
    assert again["accuracy"] == pytest.approx(found["accuracy"], abs=0.005)


def test_survival_is_left_out_by_cohort_and_validated_too(run):
    tables = [laboratory(seed) for seed in range(4)]
    for seed, table in enumerate(tables):
        pace = np.where(table.pop("class") == "c1", 1, 10) * (1 + seed)
        table["months"] = np.random.default_rng(seed).exponential(pace).round(3)
        table["dead"] = (np.arange(40) % 4 > 0).astype(int)
    outcome = {"time": "months", "event": "dead"}
    data = stacked(tables[:3]) | {"label": None} | outcome
    cube = run(**data, selector=None, k=50, workers=1, report=True)
    assert 0.65 < estimate(cube).value < 0.85
    assert (cube.encoding["output"] / "figures" / "forest.svg").exists()
    result = predict(model := fit_panel(cube.encoding["output"]), tables[3], **outcome)
    assert result.attrs["intervals"]["c_index"]["low"] > 0.5
    assert "the model beats guessing" in validation_page(result, model.about, "new", "model")
