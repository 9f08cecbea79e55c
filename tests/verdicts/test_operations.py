"""Runs with several operations, from their logs to the gate."""

import random
import re

import pytest

from tests.comparisons.figures import exported, figure, points
from tests.formats.logs.reading import fixture

pytestmark = pytest.mark.any_database

YCSB = "".join(line for line in fixture("ycsb/0.17-run.txt").splitlines(True) if " sec: " not in line)
UPDATE_P95 = r"\[UPDATE\], 95thPercentileLatency\(us\), "


def scaled(log, before, factor):
    return re.sub(rf"({before})([\d.]+)", lambda found: f"{found[1]}{float(found[2]) * factor:.3f}", log)


@pytest.fixture
def gate(api):
    def ask(change=lambda log: log, repeats=3, log=YCSB, noisy=r"Latency\(us\), |ops/sec\), ", **query):
        chance = random.Random(1)
        for variant, text in (("main", log), ("new", change(log))):
            logs = {f"{n}.txt": scaled(text, noisy, chance.lognormvariate(0, 0.004)) for n in range(repeats)}
            api.add_runs(logs, variant=variant, batch="job")
        reply = api.get("experiments/study/gate/", baseline="main", contender="new", **query)
        assert reply.status_code == 200, reply.content
        return reply.json()

    return ask


def worse(answer):
    return [cell["measure"] for cell in answer["cells"] if cell["verdict"] == "regression"]


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_tripled_tail_of_one_operation_fails_the_gate(gate, verdict, repeats):
    assert gate(lambda log: scaled(log, UPDATE_P95, 3), repeats)["exit_code"] == 1
    answer = verdict()
    assert (answer["verdict"], worse(answer)) == ("regression", ["UPDATE:latency_p95_ms"])
    assert "UPDATE p95 latency" in answer["sentence"]
    assert any("repeat the runs" in note for note in answer["notes"]) == (repeats == 1)
    assert ". In throughput, n" in answer["sentence"]


def test_with_nothing_changed_the_gate_passes(gate, verdict):
    assert (gate()["exit_code"], verdict()["verdict"]) == (0, "unchanged")


def test_an_operation_that_begins_to_fail_fails_the_gate(gate):
    reply = gate(lambda log: f"{log}[READ], Return=ERROR, 300\n")
    assert reply["exit_code"] == 1
    assert any(
        "READ" in check["name"] + check["detail"] for check in reply["checks"] if check["outcome"] == "failed"
    )


def test_a_limit_holds_for_the_slowest_operation(gate):
    reply = gate(max_p95_ms=3)
    assert reply["exit_code"] == 1
    assert any("above the limit of 3 ms" in check["detail"] for check in reply["checks"])


def test_pgbenchs_scripts_and_statements_are_operations(gate, verdict):
    def slower(log):
        return log.replace("average = 1.217", "average = 3.651").replace(" 0.300 ", " 2.700 ")

    assert gate(slower, log=fixture("pgbench/18-scripts.txt"), noisy=r"\ntps = ")["exit_code"] == 1
    found = worse(verdict())
    assert (len(found), "simple-update" in "".join(found), "INSERT INTO" in "".join(found)) == (2, True, True)


def test_operations_are_charted_side_by_side(gate, api):
    gate(lambda log: scaled(log, UPDATE_P95, 3))
    drawn = figure(api, chart="bars", measure="each:operation:latency_p95_ms")
    assert points(drawn)["new"] == pytest.approx(
        {"READ p95 latency": 0.934, "UPDATE p95 latency": 12.47}, rel=0.02
    )
    assert "p95 latency of each operation" in exported(api, "summary.md").decode().lower()


@pytest.mark.parametrize(
    ("rank", "factor", "query", "exit_code"),
    [("95", 2.6, {}, 0), ("99", 4, {}, 0), ("99", 7, {}, 1), ("95", 3, {"noise": 0.4}, 0)],
)
def test_one_run_a_side_needs_a_gross_change_in_a_tail(gate, rank, factor, query, exit_code):
    reply = gate(lambda log: scaled(log, UPDATE_P95.replace("95", rank), factor), repeats=1, **query)
    assert reply["exit_code"] == exit_code


def test_statements_that_slow_down_alike_are_left_to_the_throughput(gate, verdict):
    gate(lambda log: scaled(log, r"\n {9}", 4), 1, log=fixture("pgbench/18-scripts.txt"), noisy=r"\ntps = ")
    assert worse(verdict()) == []


@pytest.mark.parametrize(("p99_ms", "exit_code"), [(512, 0), (2000, 1)])
def test_one_step_between_go_tpcs_first_buckets_is_no_regression(gate, p99_ms, exit_code):
    log = "[Summary] NEW_ORDER - Takes(s): 60.0, Count: 900, TPM: 900.0, Avg(ms): 90, 99th(ms): 256\n"
    reply = gate(lambda log: log.replace("256", str(p99_ms)), log=log, noisy="TPM: ")
    assert reply["exit_code"] == exit_code
