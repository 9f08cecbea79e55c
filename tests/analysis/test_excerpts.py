"""Parts of logs, and what is advised when a run cannot be judged."""

from dataclasses import replace

import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import RunTrace
from tests.analysis.traces import climbing, kinds, lowered, noisy, spans, trace
from tests.formats.logs.reading import SYSBENCH_HEADER, progress_line, run_of, sysbench_line

PGBENCH_SUMMARY = """transaction type: <builtin: select only>
scaling factor: 10
query mode: simple
number of clients: 300
number of threads: 4
duration: 20 s
number of transactions actually processed: 28000
latency average = 150.000 ms
latency stddev = 20.000 ms
initial connection time = 5990.000 ms
tps = 1998.572448 (without initial connection time)
"""
SYSBENCH_SUMMARY = """
Throughput:
    events/s (eps):                      368.5000
    time elapsed:                        60.0200s
    total number of events:              22117
"""


def excerpt(rate, start_s):
    run = trace(rate, complete=False)
    return replace(run, t_s=run.t_s + start_s, start_s=start_s)


def analysed(text):
    return analyse(RunTrace.of(run_of(text)))


@pytest.mark.parametrize(("size", "first", "stop"), [(14, 0, 6), (7, 2, 6), (5, 1, 3), (20, 15, 20)])
def test_zeros_anywhere_in_an_excerpt_are_a_stall_that_counts(size, first, stop):
    analysis = analyse(excerpt(lowered(noisy(size), (first, stop)), 299))
    assert (kinds(analysis), spans(analysis, "stall")) == (["stall"], [(299 + first, 299 + stop)])
    assert (analysis.stability.stalls, analysis.steady.warmup_s) == (1, 0)
    assert analysis.sentence.startswith(f"In the excerpt from 299 to {299 + size} s")


def test_a_log_that_lacks_only_its_first_line_still_has_its_warm_up():
    assert kinds(analyse(excerpt(climbing(60), 1))) == ["warmup"]
    assert "warmup" not in kinds(analyse(excerpt(climbing(60), 299)))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("".join(progress_line(t_s, 800) for t_s in (74, 75, 76)), "upload the whole log"),
        ("".join(progress_line(t_s, 800) for t_s in (1, 2, 3)), "the output stops after 3 s"),
        (PGBENCH_SUMMARY, "standard error"),
        (f"{SYSBENCH_HEADER}FATAL: Worker threads failed to initialize within 30 seconds!\n", "failed"),
        (f"$ sysbench cpu --report-interval=90 run\n{SYSBENCH_HEADER}{SYSBENCH_SUMMARY}", "before the first"),
    ],
)
def test_no_option_is_advised_to_a_run_that_had_it_or_failed_to_start(text, why):
    analysis = analysed(text)
    assert (analysis.judged, why in analysis.sentence, "--" in analysis.sentence) == (False, True, False)


def test_the_option_is_advised_to_a_run_that_lacked_it():
    assert "add --report-interval=1" in analysed(SYSBENCH_HEADER + SYSBENCH_SUMMARY).sentence


def test_a_summary_without_sql_statistics_gives_the_throughput():
    lines = "".join(sysbench_line(t_s, 200) for t_s in range(20, 30))
    run = run_of(lines + SYSBENCH_SUMMARY)
    assert (run.throughput, run.throughput_unit) == (368.5, "tps")


def test_the_time_that_pgbench_spent_connecting_is_no_missing_part_and_no_stall():
    text = "".join(progress_line(t_s, 2000 * (t_s > 6)) for t_s in range(6, 21)) + PGBENCH_SUMMARY
    run, analysis = run_of(text), analysed(text)
    assert (run.throughput, run.warnings) == (1998.572448, ())
    assert (kinds(analysis), analysis.steady.throughput) == (["warmup"], 2000)


@pytest.mark.parametrize(("later", "is_named"), [("", True), (sysbench_line(2, 400), False)])
def test_the_error_names_an_alert_only_if_the_run_died_of_it(later, is_named):
    alert = "ALERT: mysql_drv_query() returned error 1114 (The table is full) for query 'INSERT'\n"
    fatal = "FATAL: failed to execute function `event': 3\n"
    error = run_of(SYSBENCH_HEADER + sysbench_line(1, 400) + alert + later + fatal).error
    assert ("1114" in error, "failed to execute" in error) == (is_named, True)
