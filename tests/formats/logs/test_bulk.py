"""The bulk path gives exactly what the careful one does."""

import random
import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.formats.scanning import lines, scan, stretches
from apps.formats.scanning.lines import Cleaner
from apps.formats.tools.pgbench import logrows
from tests.formats.logs.reading import (
    SYSBENCH_HEADER,
    progress_line,
    results,
    runs_of,
    sysbench_line,
)

DIALECTS = {
    "1.0": sysbench_line,
    "commas": lambda t, x: sysbench_line(t, x).replace(".", ","),
    "rate": lambda t, x: sysbench_line(t, x) + f"[ {t}s ] queue length: {x:.0f}, concurrency: 4\n",
    "0.5": lambda t, x: (
        f"[{t:4}s] threads: 4, tps: {x:.2f}, reads: {x * 3:.2f}, writes: 0.00, "
        f"response time: {x * 9:.2f}us (99%), errors: 0.00, reconnects:  0.00\n"
    ),
    "csv": lambda t, x: f"{t},4,{x:.2f},{x:.2f},{x:.2f},0.00,0.00,{x / 9:.2f},0.00,0.00\n",
    "fileio": lambda t, x: (
        f"[ {t}s ] reads: {x:.2f} MiB/s writes: 0.17 MiB/s fsyncs: 2.00/s latency (ms,95%): {x / 9:.3f}\n"
    ),
    "progress": progress_line,
    "timestamps": lambda t, x: progress_line(t + 1_700_000_000, x),
    "transactions": lambda t, x: (
        f"{t % 3} {t // 3} {int(x) or 'failed'} 0 {1_700_000_000 + t // 9} {t} 7 0\n"
    ),
    "aggregates": lambda t, x: f"{1_700_000_000 + t} {x:.0f} {x * 50:.0f} {x * 2600:.0f} 10 90\n",
}
PREFIXES = ["", "", "> ", "2024-05-01T12:00:00.123Z ", "db-1 | ", "10.0.0.7 é.x: "]
PATCHES = [
    "\u200b",
    "^[[0m",
    "\t",
    "failed",
    "12345678",
    "",
    "0",
    "7",
    "99999999999999999",
    ".",
    ",",
    "-",
    " ",
    "\n",
    "x",
    "\nnoise\n",
    "\x1b[0m",
    "\0",
]


def log(dialect, count, seed=0):
    generator = random.Random(seed)
    rates = [
        generator.choice([0, generator.uniform(1, 9000), generator.uniform(1, 9000)]) for _ in range(count)
    ]
    header = SYSBENCH_HEADER if dialect in ("1.0", "commas", "rate", "0.5", "csv", "fileio") else ""
    return header + "".join(DIALECTS[dialect](t_s, rate) for t_s, rate in enumerate(rates, 1))


def read(text, in_bulk, block_bytes=lines.BLOCK_BYTES):
    with (
        mock.patch.object(scan, "BULK_FROM_BYTES", 0 if in_bulk else 10**9),
        mock.patch.object(scan, "BLOCK_BYTES", block_bytes),
        mock.patch.object(logrows, "BLOCK_BYTES", block_bytes),
        mock.patch.object(stretches, "MIN_REPEATS", 5),
    ):
        return [(results(run), run.warnings, run.started_at) for run in runs_of(text)]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.sampled_from(list(DIALECTS)), st.sampled_from(PREFIXES), st.sampled_from([1500, 10**6]), st.data())
def test_both_paths_agree(dialect, prefix, block_bytes, data):
    text = log(dialect, 60, data.draw(st.integers(0, 99)))
    text = "".join(prefix + line for line in text.splitlines(keepends=True))
    for _ in range(data.draw(st.integers(0, 3))):
        start = data.draw(st.integers(0, len(text)))
        text = (
            text[:start] + data.draw(st.sampled_from(PATCHES)) + text[start + data.draw(st.integers(0, 2)) :]
        )
    assert read(text, True, block_bytes) == read(text, False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[ 30s ]", "[ 1s ]"),
        ("[ 30s ]", "[ 29s ]"),
        ("[ 30s ] thds: 4", "[ 3s0 ] thds: "),
        ("(ms,95%): 0.00", "(ms,99%): 1.00"),
        (" 4 tps: 0.", " 4 tps: 1" + "0" * 19 + "."),
        (" 4 tps: 0.", " 4 tps: 1" + "0" * 400 + "."),
        (" 4 tps: 0.00", " 4 tps: 0." + "0" * 400 + "1"),
    ],
)
def test_both_paths_agree_where_only_digits_are_odd(old, new):
    text = log("1.0", 60).replace(old, new)
    assert read(text, True) == read(text, False)


@pytest.mark.parametrize("moved", [r"tps\1: .\2 qps", r"tps: \1. \2qps"])
def test_digits_that_moved_within_a_line_are_not_misread(moved):
    rows = log("1.0", 60).splitlines(keepends=True)
    rows[-30] = re.sub(r"tps: (\d+)\.(\d+) qps", moved, rows[-30])
    assert read("".join(rows), True) == read("".join(rows), False) != read(log("1.0", 60), False)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_bulk_path_takes_nearly_all_regular_lines(dialect):
    with mock.patch.object(Cleaner, "clean", autospec=True, side_effect=Cleaner.clean) as clean:
        read(log(dialect, 2000), in_bulk=True, block_bytes=40_000)
    assert clean.call_count < 200


@pytest.mark.parametrize("cells", ["0 1 -1 0", "0 failed 5 0", "0 1 5 other", "0  5 0", f"0 {'9' * 19} 5 0"])
def test_both_paths_agree_on_an_odd_transaction(cells):
    rows = log("transactions", 60).splitlines(keepends=True)
    text = "".join([*rows[:30], f"{cells} 1700000003 31 7 0\n", *rows[30:]])
    assert read(text, True) == read(text, False) != read("".join(rows), False)


@pytest.mark.parametrize("mark", ".,")
def test_decimals_of_every_width_are_read_exactly(mark):
    generator = random.Random(0)
    rates = [generator.random() * 10 ** generator.randint(0, 11) for _ in range(500)]
    text = SYSBENCH_HEADER + "".join(
        f"[ {t_s}s ] reads: {rate:.3f} MiB/s writes: 0.00 MiB/s fsyncs: {rate:.3f}/s latency (ms,95%): 1.0\n"
        for t_s, rate in enumerate(rates, 1)
    ).replace(".", mark)
    with mock.patch.object(Cleaner, "clean", autospec=True, side_effect=Cleaner.clean) as clean:
        in_bulk = read(text, in_bulk=True)
    assert clean.call_count < 100
    assert in_bulk == read(text, in_bulk=False)
