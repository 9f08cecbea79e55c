from dataclasses import replace

import numpy as np
import pytest

from tests.analysis.causes.runs import (
    GIB,
    MIB,
    ONCE,
    SEVEN_TIMES,
    T_S,
    calm_host,
    explained,
    metric,
    mysql,
    named,
    sawtooth,
    source,
    within,
)

BUSY_DISK = {"disk.busy_pct:sda": metric(10, 100), "disk.queue_length:sda": metric(0.3, 60)}


def meminfo(spans, **options):
    dirty, writeback = sawtooth(spans, 1.9 * GIB), metric(0, 500 * MIB, spans)
    return source({"mem.Dirty": dirty, "mem.Writeback": writeback}, **options)


def binlog(spans, top=GIB):
    number = 1 + np.searchsorted([start + 1 for start, _ in spans], T_S)
    return {"mysql.binlog.position_bytes": sawtooth(spans, top), "mysql.binlog.file_number": number}


def test_meminfo_alone_reveals_repeated_writeback():
    explanations = explained([meminfo(SEVEN_TIMES)], SEVEN_TIMES)

    assert [named(one) for one in explanations] == [[("dirty-page-writeback", "high")]] * 7
    assert "Dirty fell from 1.9 GiB to" in explanations[3].sentence
    assert "during 7 of 7 stalls, and in 0 of" in explanations[3].sentence
    assert "vm.dirty_background_ratio" in explanations[3].causes[0].advice[0]


def test_the_same_sign_seen_once_earns_less_confidence():
    (explanation,) = explained([meminfo(ONCE)])

    assert named(explanation) == [("dirty-page-writeback", "medium")]
    assert any("mysql://" in hint for hint in explanation.would_help)


def test_writeback_names_the_instance_whose_binlog_rotated_and_comes_before_the_hung_poll():
    measured = replace(mysql(SEVEN_TIMES), unanswered=tuple((start, end + 0.3) for start, end in SEVEN_TIMES))
    neighbour = source({"mysql.commits_per_s": metric(50), **binlog(SEVEN_TIMES)}, "3307")

    causes = explained([meminfo(SEVEN_TIMES), measured, neighbour], SEVEN_TIMES)[2].causes

    assert (causes[0].cause, causes[0].instance) == ("dirty-page-writeback", "3307")
    assert "max_binlog_size" in causes[0].advice[0]
    assert ("3307", "mysql.binlog.position_bytes") in [(one.instance, one.metric) for one in causes[0].charts]


def test_dirty_pages_that_drain_because_nobody_writes_are_not_blamed_with_confidence():
    spans = tuple((start, start + 20) for start in range(50, 400, 70))
    dirty = np.where(within(spans), GIB * (1 - (T_S - 50) % 70 / 30), GIB)

    explanations = explained([source({"mem.Dirty": dirty, "mem.Writeback": metric(0)})], spans)

    assert len(explanations) == 5
    assert {cause.confidence for one in explanations for cause in one.causes} <= {"low"}


def test_writers_held_back_at_the_dirty_limit():
    host = calm_host(
        **BUSY_DISK, **{"mem.Dirty": metric(GIB, 3 * GIB), "mem.dirty_throttle_threshold": metric(3 * GIB)}
    )

    assert named(explained([host])[0]) == [("dirty-page-writeback", "high"), ("io-saturation", "medium")]


def test_a_binlog_that_rotates_at_every_stall_is_named_and_one_that_always_rotates_is_not():
    always = tuple((start, start) for start in range(3, 420, 4))

    with_stalls = explained([mysql(SEVEN_TIMES, **binlog(SEVEN_TIMES))], SEVEN_TIMES)
    regardless = explained([mysql(SEVEN_TIMES, **binlog(always, 20 * GIB))], SEVEN_TIMES)

    assert named(with_stalls[0]) == [("binlog-rotation", "high")]
    assert [one.causes for one in regardless] == [()] * 7


def test_swapping_comes_before_the_busy_disk_that_it_makes():
    swapping = {"pressure.memory_some_pct": metric(0, 70), "vm.swap_in_bytes_per_s": metric(0, 80 * MIB)}

    (explanation,) = explained([calm_host(**swapping, **BUSY_DISK)])

    assert named(explanation) == [("memory-pressure", "high"), ("io-saturation", "medium")]
    assert "swapped in 80 MiB/s (usually 0 B/s)" in explanation.sentence


def test_stolen_cpu_time():
    (explanation,) = explained([calm_host(**{"cpu.steal_pct": metric(1, 60)})], to=0.3)

    assert named(explanation) == [("cpu-contention", "high")]
    assert "hypervisor took 60%" in explanation.sentence


def test_busy_cpus_explain_a_slowdown_but_not_a_standstill():
    host = calm_host(**{"cpu.busy_pct": metric(50, 100), "procs.running": metric(3, 20)})

    # No more than medium, since nothing tells the server's own share.
    assert named(explained([host], to=0.2)[0]) == [("cpu-contention", "medium")]
    assert named(explained([host], to=0)[0]) == []


def test_a_lock_queue_behind_a_saturated_disk_is_an_effect():
    database = mysql(**{"mysql.locks.row_waiters": metric(2, 7)})

    assert named(explained([calm_host(), database])[0]) == [("lock-wait", "high")]
    assert named(explained([calm_host(**BUSY_DISK), database])[0])[0] == ("io-saturation", "high")


def test_flushing_that_catches_up_during_a_lock_is_no_checkpoint_stall():
    database = mysql(
        **{
            "mysql.locks.metadata_waiters": metric(0, 7),
            "mysql.checkpoint.age_pct": metric(96, 30),
            "mysql.buffer_pool.flushed_pages_per_s": metric(200, 4000),
        }
    )

    assert named(explained([database])[0]) == [("lock-wait", "high")]


def test_a_lock_on_an_instance_that_the_benchmark_does_not_use_is_not_named():
    locked = {"mysql.threads_running": metric(2, 9), "mysql.locks.row_waiters": metric(0, 7)}
    neighbour = source({"mysql.commits_per_s": metric(50), **locked}, "3307")

    assert named(explained([calm_host(), mysql(), neighbour])[0]) == []


def test_a_busy_disk_is_not_named_while_the_server_has_nothing_to_do():
    (explanation,) = explained([calm_host(**BUSY_DISK), mysql(running=1)])

    assert explanation.sentence == "No known cause fits the telemetry."
    assert "client" in explanation.would_help[0]


def test_io_wait_alone_never_earns_high_confidence():
    explanations = explained([source({"cpu.iowait_pct": metric(2, 45, SEVEN_TIMES)})], SEVEN_TIMES)

    assert [named(one) for one in explanations] == [[("io-saturation", "medium")]] * 7


def silenced(readings, start_s, end_s):
    failed = (start_s < T_S) & (end_s > T_S)
    metrics = {name: np.where(failed, np.nan, values) for name, values in readings.metrics.items()}
    return replace(readings, metrics=metrics, unanswered=((start_s, end_s),))


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([calm_host(), silenced(mysql(), 200.2, 206)], [("3306", "high")]),
        ([silenced(mysql(), 200.2, 206)], [("3306", "medium")]),
        ([silenced(calm_host(), 200.2, 206), silenced(mysql(), 200.2, 206)], [("", "medium")]),
        ([calm_host(), silenced(mysql(), 100, 300)], []),
    ],
    ids=["the server", "nothing else is polled", "the whole host", "a source that was failing anyway"],
)
def test_a_poll_that_hangs_is_evidence(readings, expected):
    causes = explained(readings)[0].causes

    assert [(one.instance, one.confidence) for one in causes] == expected
    assert {one.cause for one in causes} <= {"server-unresponsive"}


def test_two_unrelated_causes_leave_neither_certain():
    database = mysql(**{"mysql.locks.metadata_waiters": metric(0, 7)})

    (explanation,) = explained([calm_host(**BUSY_DISK), database])

    assert named(explanation) == [("lock-wait", "medium"), ("io-saturation", "medium")]


def test_a_rate_is_not_counted_for_the_polls_that_lacked_it():
    waited = np.where((T_S > 201) & (T_S < 205), np.nan, np.where((T_S > 205) & (T_S < 206), 40.0, 0.0))
    (explanation,) = explained([mysql(**{"mysql.locks.row_wait_s_per_s": waited})])
    assert "added up to 40 s" in " ".join(explanation.causes[0].evidence)
