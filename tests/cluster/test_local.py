from gridrun.cluster import local
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox
from tests.cubes import assert_same_results
from tests.helpers import planted


def test_child_processes_give_what_threads_give(run, monkeypatch):
    datasets = {str(seed): (planted(seed=seed).X, planted(seed=seed).y) for seed in range(2)}
    grid = {"selector": ["anova", "relieff"], "repeats": 20, "workers": 2}
    threads = run(datasets, **grid, cache="a")

    answered, call = [], Sandbox.call
    monkeypatch.setattr(local, "LONG_RUN_SECONDS", 0)
    monkeypatch.setattr(Sandbox, "call", lambda *a: answered.append(call(*a)) or answered[-1])
    assert_same_results(threads, run(datasets, **grid, cache="b"))
    assert any(answered)


def test_an_allocation_limits_the_workers(monkeypatch):
    monkeypatch.setattr("dask.system.cpu_count", lambda: 64)
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "8")
    assert local.Local().n_workers == 8
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert local.Local().n_workers == 4
    assert local.Local(workers=6).n_workers == 6


def test_the_longest_tasks_start_first(run, monkeypatch):
    started, record = [], Plan.record
    monkeypatch.setattr(Plan, "record", lambda *a: started.append(a[1].seconds) or record(*a))
    run(selector=["anova", "gwo", "rf_gini"], k=5, folds=13, workers=1)
    assert len(set(started)) > 1
    assert started == sorted(started, reverse=True)
