"""Whatever is done to a log, reading it never fails and never alters a number."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.logs.reading import FIXTURES, TOOL_FILES, columns, read_files, results, runs_of, warned

FILES = {name: (FIXTURES / name).read_bytes() for name in TOOL_FILES}
# Intervals of these are sums of several lines, or timed by the next one, so a cut rightly changes the last.
SUMMED = ("pgbench_log", "9.4-processes", ".raw.csv")
RAW = next(name for name in FILES if name.endswith(".raw.csv"))
# Only the summary shows that go-tpc's reports have a gap.
HIDDEN_STALL = "go-tpc/1.0.7-stall.txt"
PRINTED = [name for name in FILES if not any(word in name for word in (*SUMMED, HIDDEN_STALL))]
NOISE = [
    "Warning: Permanently added 'db1' (ED25519) to the list of known hosts.",
    "user@db1:~$ ls -l",
    " 1,321,111,439      dTLB-loads      (71.46%)",
    "      50.050071040 seconds time elapsed",
    "0.00user 0.00system 9:20.74elapsed 0%CPU",
    "p50 tps 152.980000",
    "TPS : N/A",
    "Number of threads: 99",
    '{"level": "info", "msg": "tick"}',
    "2024-05-01 12:00:00.123 UTC [77] FATAL:  terminating connection",
    "sda 12.00 0.00 48.00",
]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def sound_runs(data):
    reading = read_files({"run": data})
    assert not any("fault" in problem.detail for problem in reading.problems)
    for run in reading.runs:
        json.dumps(asdict(replace(run, series=None, started_at=None)), allow_nan=False)
        if run.series:
            assert len({len(column) for column in run.series.values()}) == 1
            assert (np.diff(run.series["t_s"], prepend=run.series_start_s) > 0).all()
            assert np.isfinite(run.series["throughput"]).all()
    return reading.runs


def assert_is_beginning(cut, whole):
    found, expected = columns(cut), columns(whole)
    if "tpm" in expected:  # the counter, which only a result turns into NOPM
        found.pop("throughput", None)
    if cut.tool == "benchbase" and len(found.get("t_s", ())) == 1:  # a window's length shows in the next row
        del found["t_s"]
    for name in found.keys() & expected.keys():
        values = found[name]
        assert len(values) <= len(expected[name])
        assert values[:-1] == expected[name][: len(values) - 1]
        assert values[-1] in (None, expected[name][len(values) - 1])
    # These repeat their result a moment later, and BenchBase's tables have no last line.
    slack = 0.001 if cut.tool in ("go-tpc", "go-ycsb") else 0
    if cut.complete and not (cut.tool == "benchbase" and not cut.measures):
        assert cut.throughput == pytest.approx(whole.throughput, rel=slack, abs=0)


@seeded
@given(st.sampled_from(PRINTED), st.data())
def test_a_cut_never_changes_an_interval(name, data):
    text = FILES[name]
    length = data.draw(st.integers(0, len(text)))
    for cut, whole in zip(sound_runs(text[:length]), runs_of(text), strict=False):
        assert_is_beginning(cut, whole)


@pytest.mark.parametrize(
    "name",
    ["sysbench/0.5-a.txt", "sysbench/1.0-hook-csv-total.txt", "pgbench/9.6-gap.txt", "iibench/java.tsv"],
)
def test_no_byte_is_a_bad_place_for_a_cut(name):
    text = FILES[name]
    (whole,) = runs_of(text)
    for length in range(min(len(text), 600)):
        for cut in sound_runs(text[:length]):
            assert_is_beginning(cut, whole)


@pytest.mark.parametrize("name", [name for name in FILES if "pgbench_log" in name and name[-2:] != ".1"])
def test_a_cut_log_never_counts_more_transactions_than_its_rows(name):
    text = FILES[name]
    for length in range(0, 120, 3):
        whole_rows = text[: text.find(b"\n", length) + 1]
        for cut in sound_runs(text[:length]):
            assert cut.measures["transactions"].value <= runs_of(whole_rows)[0].measures["transactions"].value


@settings(seeded, max_examples=40)
@given(st.integers(0, len(FILES[RAW])))
def test_a_cut_raw_file_changes_only_the_second_in_which_it_ends(length):
    (whole,) = map(columns, runs_of(FILES[RAW]))
    for found in map(columns, sound_runs(FILES[RAW][:length])):
        last = len(found["t_s"]) - 1
        assert all(values[:last] == whole[name][:last] for name, values in found.items())
        assert found["throughput"][last] <= whole["throughput"][last]


def test_a_raw_file_that_is_cut_inside_a_row_does_not_end_in_a_stall():
    lines = FILES[RAW].splitlines(keepends=True)
    (cut,) = sound_runs(b"".join(lines[:38]) + lines[38][:9])
    assert (columns(cut)["throughput"], cut.complete) == ([12, 12, 12], False)


@settings(seeded, max_examples=40)
@given(st.integers(0, len(FILES[HIDDEN_STALL])))
def test_a_cut_loses_a_stall_that_go_tpc_does_not_print_only_with_a_warning(length):
    (whole,) = runs_of(FILES[HIDDEN_STALL])
    rates = columns(whole)["throughput"]
    for cut in sound_runs(FILES[HIDDEN_STALL][:length]):
        found = columns(cut).get("throughput", [])
        busy = [rate for rate in found if rate]
        assert busy == [rate for rate in rates if rate][: len(busy)]
        assert found == rates[: len(found)] or warned(cut, "a stall may be missing")


@pytest.mark.parametrize("name", [name for name in FILES if "oltpbench/" in name or name.endswith(".json")])
def test_benchbases_small_files_may_be_cut_anywhere(name):
    text, wholes = FILES[name], runs_of(FILES[name])
    for length in range(0, len(text), 17):
        for cut, whole in zip(sound_runs(text[:length]), wholes, strict=False):
            assert_is_beginning(cut, whole)


@seeded
@given(st.sampled_from(list(FILES)), st.data())
def test_noise_lines_change_nothing(name, data):
    assert_noise_changes_nothing(name, data)


@settings(seeded, max_examples=30)
@given(st.data())
def test_noise_lines_change_nothing_in_benchbases_summary(data):
    assert_noise_changes_nothing(RAW.replace("raw.csv", "summary.json"), data)


def assert_noise_changes_nothing(name, data):
    lines = FILES[name].splitlines(keepends=True)
    words = st.text(st.characters(categories=["L", "P", "Zs"]), max_size=40)
    for noise in data.draw(st.lists(st.sampled_from(NOISE) | words, min_size=1, max_size=2)):
        lines.insert(data.draw(st.integers(0, len(lines))), noise.encode() + b"\n")
    assert list(map(results, sound_runs(b"".join(lines)))) == list(map(results, runs_of(FILES[name])))


@seeded
@given(st.lists(st.sampled_from(list(FILES)), min_size=1, max_size=2), st.data())
def test_any_damage_leaves_sound_runs(names, data):
    text = b"".join(FILES[name] for name in names)
    patches = st.sampled_from([b"", b"0", b"9" * 23, b"9" * 400, b"-", b".", b",", b"\n", b" nan ", b"\xff"])
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        text = text[:start] + data.draw(patches) + text[start + data.draw(st.sampled_from([0, 1, 4, 300])) :]
    assert all(run.paths == ("run",) for run in sound_runs(text))
