import json
import os

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from noisenap.cli import build_app
from noisenap_analysis.errors import InputError
from noisenap_analysis.search import METHODS, GaSetting
from noisenap_analysis.search.workers import run_jobs
from noisenap_analysis.studies import noise
from noisenap_analysis.studies.calibration import SETTINGS, calibration
from tests.programs import free_port, shared

PNG = b"\x89PNG"
LOOPBACK = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}


def study(*arguments):
    return CliRunner().invoke(build_app(), ["study", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def site(tmp_path):
    """Six simulated weeks in which only 08:00-08:30 depends on the type of day."""
    stamps = pd.date_range("2024-01-01", periods=42 * 144, freq="10min")
    levels = np.random.default_rng(0).normal(60, 1, len(stamps))
    levels -= ((stamps.hour == 8) & (stamps.minute < 30)) * 6 * (stamps.day_of_week.to_numpy() - 4).clip(0)
    pd.DataFrame({"timestamp": stamps, "laeq": levels.round(1)}).to_csv(tmp_path / "site.csv", index=False)
    return ["noise", tmp_path / "site.csv", "--timezone", "UTC", "--days", 28, "--out", tmp_path / "out"]


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as local:
        yield local


def test_the_noise_study_calibrates_and_finds_the_telling_block(site, tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "GENERATIONS", 3)
    printed = study(*site, "--runs", 4, "--calibration-runs", 3, "--workers", 1)

    result = json.loads((tmp_path / "out/results.json").read_text())
    assert len({str(ranked["setting"]) for ranked in result["calibration"]["ranking"]}) == 72
    assert result["setting"] == result["calibration"]["chosen"]
    assert (result["training_days"], result["unseen_days"], len(result["times_chosen"])) == (28, 14, 48)
    assert result["times_chosen"][16] == 4 and result["best"]["training_accuracy"] == 1
    assert result["best"]["fitness"] <= result["median"]["fitness"] <= result["worst"]["fitness"]
    for expected in ("Shapiro-Wilk", "Friedman", "Wilcoxon", "All blocks", " 08:00    4 ####"):
        assert expected in printed
    for figure in ("blocks", "convergence", "calibration"):
        assert (tmp_path / f"out/{figure}.png").read_bytes().startswith(PNG)


def test_one_worker_two_workers_and_a_cluster_agree(site, cluster):
    ways = [("--workers", 1), ("--workers", 2), ("--cluster", cluster.scheduler_address)]
    one, two, dask = (json.loads(study(*site, "--runs", 3, "--calibration-runs", 0, "--json", *way)) for way in ways)
    assert one == two == dask
    assert one["setting"] == {"crossover": "2PX", "p_crossover": 0.6, "mutation": "BF", "mutations": 10}


def test_jobs_for_a_cluster_run_on_its_worker_even_if_it_has_one_thread(cluster):
    (worker,) = cluster.workers.values()
    assert run_jobs(os.getpid, [(), ()], cluster=cluster.scheduler_address) == [worker.pid] * 2


def test_a_cluster_without_workers_is_not_awaited_for_ever(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("noisenap_analysis.search.workers._WORKER_TIMEOUT_S", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty, pytest.raises(InputError, match="has no workers"):
        run_jobs(os.getpid, [()], cluster=empty.scheduler_address)


def test_a_cluster_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("noisenap_analysis.search.workers._CONNECT_TIMEOUT_S", 0.2)
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        run_jobs(os.getpid, [()], cluster=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "2024-02-01"], "28 complete days from 2024-02-01 and there are 11"),
        (["--calibration-runs", 2], "at least 3"),
        (["--workers", 0], "0 workers"),
    ],
)
def test_the_noise_study_says_what_is_lacking(site, options, message):
    with pytest.raises(InputError, match=message):
        study(*site, *options)


def test_the_three_tests_find_a_setting_that_is_really_better():
    fitness = np.random.default_rng(0).normal(0.2, 0.01, (72, 30))
    fitness[SETTINGS.index(GaSetting())] -= 0.05
    fitness[0] = np.resize([0.2] * 9 + [0.4], 30)
    result = calibration(fitness)
    assert result.chosen == result.ranking[0].setting == GaSetting()
    assert result.ranking[0].mean_rank < 1.1 and result.friedman_p < 1e-4
    assert max(result.wilcoxon_p[:2]) < 1e-4 and result.wilcoxon_p[2] > 0.01
    assert 1 <= result.not_normal <= 3


def test_settings_that_all_tie_show_no_difference():
    result = calibration(np.full((72, 5), 0.1))
    assert (result.friedman_p, result.wilcoxon_p) == (1, [1, 1, 1])


def test_the_selector_study_sweeps_both_thresholds_and_the_training_share(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    strong = labels + rng.normal(0, 0.3, 400)
    columns = {"strong": strong, "echo": strong + rng.normal(0, 0.45, 400), "noise": rng.normal(size=400)}
    (tmp_path / "sets").mkdir()
    pd.DataFrame({**columns, "class": labels}).to_csv(tmp_path / "sets/made.csv", index=False)

    printed = study("selectors", tmp_path / "sets", "--repeats", 2, "--workers", 1, "--out", tmp_path)

    methods = json.loads((tmp_path / "results.json").read_text())["tables"]["made"]
    assert list(methods) == list(METHODS)
    for sweeps in (results["sweeps"] for results in methods.values()):
        # "strong" correlates 0.86 with the class, "echo" 0.68, and the two 0.79 with each other.
        assert [3 * sweeps["selecting"][step]["kept"] for step in (2, 5, 7)] == pytest.approx([2, 2, 1])
        assert [3 * sweeps["rejecting"][step]["kept"] for step in (5, 8)] == pytest.approx([1, 2])
        assert len({point["error_before"] for point in sweeps["selecting"]}) == 1
        assert len({point["error_before"] for point in sweeps["training_share"]}) > 5
    assert "held-out error (columns kept)" in printed and (tmp_path / "made.png").read_bytes().startswith(PNG)


def test_on_a_real_site_the_chosen_blocks_beat_all_blocks_on_unseen_days(tmp_path):
    place = ["--timezone", "Europe/Madrid", "--holidays", "ES-CT", "--from", "2018-02-22"]
    quick = ["--runs", 5, "--calibration-runs", 0, "--workers", 1, "--out", tmp_path, "--json"]
    result = json.loads(study("noise", shared("data/noise/barcelona__1192-gracia.csv"), *place, *quick))
    assert result["block_minutes"] == 60 and len(result["median"]["blocks"]) < 12
    assert result["mean_unseen_accuracy"] > result["all_blocks"]["unseen_accuracy"]
