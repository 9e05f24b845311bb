"""The ways in which sites differ, on a real SLURM. Most jobs are held, and never run."""

import shlex
from pathlib import Path

import pytest

from gridrun.cluster.base import ClusterError
from gridrun.cluster.slurm import sbatch
from gridrun.core.errors import InputError
from tests.cluster.sites import GRID, SIZE, WAYS, put_on_path, recorded, submit
from tests.cluster.tools import until
from tests.cubes import DONE, opened

pytestmark = [pytest.mark.slurm, pytest.mark.usefixtures("small_csv")]

BRIEF = "cluster.partition=brief"  # which is hidden, and has a limit of 30 minutes


@pytest.fixture(autouse=True)
def as_the_user(slurm, folder, monkeypatch):
    """The SLURM commands of this process are the user's, on the login host."""
    script = f'#!/bin/sh\nexec {shlex.join(slurm.as_user())} "${{0##*/}}" "$@"\n'
    commands = ["sbatch", "squeue", "scancel", "sinfo", "scontrol", "sacct", "sacctmgr"]
    put_on_path(monkeypatch, **dict.fromkeys(commands, script))
    monkeypatch.setattr("os.getuid", lambda: folder.stat().st_uid)
    monkeypatch.setattr("tempfile.tempdir", str(folder))  # for the workers' scripts


@pytest.mark.parametrize("way", WAYS)
def test_jobs_in_a_hidden_partition_are_seen(slurm, monkeypatch, way):
    def look():
        assert slurm.user("squeue", "-h") == ""
        return [entry.job for entry in sbatch.live(recorded())]

    monkeypatch.setenv("SINFO_PARTITION", "debug")
    jobs = submit(way, BRIEF, look=look)
    assert jobs == recorded()
    assert sbatch.time_limits("brief", "") == [1800]
    if way == "slurm_array":
        assert submit(way, BRIEF) == jobs
        assert len(list(Path().glob("out/runs/*/state/plan.pickle"))) == 1


def asked(slurm, fields):
    """The distinct rows of squeue's `fields`."""
    return set(slurm("squeue", "-h", "--all", f"--format={fields}").splitlines())


@pytest.mark.parametrize("way", WAYS)
def test_options_beat_variables_which_fill_in_the_rest(slurm, monkeypatch, way):
    variables = {"ACCOUNT": "other", "PARTITION": "closed", "TIMELIMIT": "3", "JOB_NAME": "x"}
    variables |= {"MEM_PER_CPU": "5M", "ARRAY_INX": "0-1", "WAIT": "1", "WCKEY": "mine"}
    for name, value in variables.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    options = ["cluster.account=lab", "cluster.partition=debug"]
    rows, jobs = submit(way, *options, look=lambda: (asked(slurm, "%a %P %l %m %w"), slurm.jobs()))
    times = {"slurm": ["20:00"], "slurm_array": ["20:00", "1:00:00"]}[way]
    assert rows == {f"lab debug {time} 2G mine" for time in times}
    assert len(jobs) == len(times)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("option", "directives", "wanted"),
    [
        ("cluster.memory=null", ["--mem-per-cpu 300m"], {"MinMemoryCPU=300M"}),
        ("cluster.memory=site", [], {"MinMemoryNode=0"}),
    ],
)
def test_mem_can_be_left_out(slurm, way, option, directives, wanted):
    def look():
        return {
            word for job in recorded() for word in slurm("scontrol", "show", "job", job).split()
        }

    shown = submit(way, option, directives=directives, look=look)
    assert {word for word in shown if word.startswith("MinMemory")} == wanted


@pytest.mark.parametrize("way", WAYS)
def test_jobs_take_the_users_name(slurm, capsys, way):
    names = submit(way, directives=['-J "my study"'], look=lambda: asked(slurm, "%j"))
    assert names == {"my study"}
    if way == "slurm_array":
        assert "Submitted job array" in capsys.readouterr().out
        first = recorded()
        assert submit(way, directives=["--job-name=another"]) == first


@pytest.mark.parametrize(("jobs", "array"), [(1, "0-2%2"), (3, "%2")])
def test_an_array_is_throttled_and_its_last_job_is_single(slurm, jobs, array):
    shares, last = submit("slurm_array", f"cluster.jobs={jobs}", directives=[f"--array={array}"])
    assert asked(slurm, "%i") == {f"{shares}_[0-2%2]", last}


def test_a_throttle_limits_the_workers_which_are_no_arrays(slurm):
    def drive(client, tend):
        tend()
        assert len(client.cluster.worker_spec) == 2
        until(lambda: len(recorded()) == 2)

    jobs = submit("slurm", directives=["--array=0-2%2"], look=slurm.jobs, drive=drive)
    assert sorted(jobs) == sorted(recorded())


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("by", ["option", "directive", "variable"])
def test_a_time_above_the_limit_is_refused(slurm, monkeypatch, way, by):
    options = {"option": [BRIEF, "cluster.time=31"], "variable": ["cluster.time=31"]}.get(by, [])
    if by == "variable":
        monkeypatch.setenv("SBATCH_PARTITION", "brief")
    with pytest.raises(InputError, match=r"cluster\.time=30 or less"):
        submit(way, *options, directives=["-pbrief", "-t 31"] if by == "directive" else [])
    assert sbatch.live(list(sbatch.queue())) == []


def test_the_limit_itself_is_granted_and_bounds_the_last_job(slurm):
    submit("slurm_array", BRIEF, "cluster.time=30")
    assert asked(slurm, "%l") == {"30:00"}


def test_the_limit_itself_may_be_that_of_any_partition_named(slurm):
    submit("slurm_array", "cluster.time=60", directives=["--partition=brief,debug"])
    assert asked(slurm, "%l") == {"1:00:00", "30:00"}


@pytest.mark.parametrize("way", WAYS)
def test_a_time_above_the_limit_of_a_qos_is_refused(way):
    with pytest.raises(InputError, match=r"cluster\.time=25 or less"):
        submit(way, "cluster.time=26", directives=["--qos=two"])


def test_an_array_above_the_limit_on_jobs_leaves_none_queued(slurm):
    with pytest.raises(ClusterError, match=r"MaxSubmit.*Lower cluster\.jobs"):
        submit("slurm_array", "cluster.jobs=2", directives=["--qos=two"])  # and the last job
    assert slurm.jobs() == []


def test_workers_keep_within_the_limit_on_jobs(slurm):
    def drive(client, tend):
        until(lambda: tend() or len(recorded()) == len(client.cluster.worker_spec) == 2)
        slurm("scancel", recorded()[0])
        until(lambda: tend() or len(recorded()) == 3)

    jobs = submit("slurm", "cluster.jobs=4", directives=["--qos=two"], drive=drive, look=slurm.jobs)
    assert sorted(jobs) == sorted(recorded()[1:])


@pytest.mark.parametrize("way", WAYS)
def test_jobs_run_under_a_sites_rules(slurm, command, way):
    Path("site/cluster").mkdir(parents=True)
    Path("site/cluster/site.yaml").write_text(f"""
        defaults: [{way}, _self_]
        directives: [-J my-study, --array=%1, --wckey="a|b c"]
    """)
    stay = ["cluster.wait=true"] if way == "slurm_array" else []
    options = ["--config-dir", "site", "cluster=site", *SIZE, "cluster.memory=site", *stay]
    command(*GRID, *options, env={"SBATCH_PARTITION": "debug", "SBATCH_TIMELIMIT": "999"})
    assert (opened("out").status == DONE).all()
