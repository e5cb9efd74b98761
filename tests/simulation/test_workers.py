"""The worker processes of `peace simulate` and of the simulation dialog."""

import json
import os
import signal
import subprocess
import threading
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest

from peace_tui.engine import Rules
from peace_tui.simulation import background, batch, runner
from peace_tui.simulation.background import BackgroundSimulation
from peace_tui.simulation.batch import SimulationConfig
from peace_tui.simulation.worker import WorkerError, WorkerProcess
from tests.support.processes import get_descendant_pids, get_live_pids
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, wait_until

WAR_RULES = Rules(mode="war", pickup="shuffled")


@contextmanager
def start_long_simulation():
    """Yield a long-running `peace simulate` process and the PIDs of its two workers."""
    command = [*PEACE_COMMAND, "simulate", "--mode", "duel", "-n", "1e9", "--jobs", "2", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, process_group=0, **pipes) as process:
        try:
            wait_until(lambda: len(get_descendant_pids(process.pid)) == 2)
            yield process, get_descendant_pids(process.pid)
        finally:
            process.kill()


@pytest.mark.parametrize("game_count", [1, 2, 41])
def test_worker_results_match_serial_results_in_order(game_count, monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "_SERIAL_PHASE_SECONDS", 1e-9)
    monkeypatch.setattr(runner, "_ENGINE_BATCH_SECONDS", 3e-9)
    monkeypatch.chdir(tmp_path)
    Path("random.py").write_text("raise SystemExit('a file in the working directory was imported')")
    config = SimulationConfig(
        WAR_RULES, range(2**64 - game_count, 2**64), should_record_outcomes=True
    )
    rows = [
        row
        for result in runner.run_batches(config, job_count=3, use_kernel=False)
        for row in result.rows
    ]
    assert rows == batch.play_batch(config).rows


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_workers_exit_when_parent_is_terminated(signal_number):
    with start_long_simulation() as (process, worker_pids):
        process.send_signal(signal_number)
        wait_until(lambda: not get_live_pids(worker_pids))
        assert process.stderr.read() == ""


def test_sigint_to_process_group_reaches_only_parent():
    with start_long_simulation() as (process, worker_pids):
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert json.loads(stdout)["partial"]
    assert stderr == ""
    assert not get_live_pids(worker_pids)


@pytest.mark.parametrize(
    ("task", "expected_status"),
    [
        (partial(int, "not a number"), 1),
        (partial(signal.raise_signal, signal.SIGTERM), 128 + signal.SIGTERM),
    ],
    ids=["exception", "sigterm"],
)
def test_worker_error_reports_nonzero_exit_status(task, expected_status):
    with (
        closing(WorkerProcess(discard_stderr=True)) as worker,
        pytest.raises(WorkerError, match=f"exited with status {expected_status} "),
    ):
        list(worker.run(task))


def test_simulate_exits_1_when_worker_is_killed():
    with start_long_simulation() as (process, worker_pids):
        os.kill(min(worker_pids), signal.SIGKILL)
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1
    assert stdout == ""
    assert stderr.count("\n") == 1
    assert f"worker process {min(worker_pids)} exited with status -9" in stderr
    assert not get_live_pids(worker_pids)


def test_background_stop_leaves_no_thread_or_process():
    initial_thread_count = threading.active_count()
    worker_pids = set()
    for _ in range(5):
        simulation = BackgroundSimulation(WAR_RULES, is_capped=False)
        simulation.start()
        worker_pids.add(simulation._worker._process.pid)
        simulation.stop()
    wait_until(lambda: threading.active_count() <= initial_thread_count)
    assert not get_live_pids(worker_pids)


def test_capped_simulation_runs_at_lowest_priority(monkeypatch):
    monkeypatch.setattr(background, "CAPPED_GAME_COUNT", 10**9)
    monkeypatch.setattr(background, "CAPPED_TIMEOUT_SECONDS", 10**9)
    autogroup_path = Path("/proc/self/autogroup")
    initial_autogroup = autogroup_path.exists() and autogroup_path.read_text()
    simulation = BackgroundSimulation(WAR_RULES, is_capped=True)
    simulation.start()
    pid = simulation._worker._process.pid
    try:
        wait_until(lambda: os.getpriority(os.PRIO_PROCESS, pid) == 19)
        if initial_autogroup:
            wait_until(lambda: Path(f"/proc/{pid}/autogroup").read_text().endswith("nice 19\n"))
            assert autogroup_path.read_text() == initial_autogroup
    finally:
        simulation.stop()
