import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from benchhub.cli import main
from tests.support.logs import rates, sysbench_log
from tests.support.programs import ROOT


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        return CliRunner().invoke(main, ["inspect", *files, *options], catch_exceptions=False)

    return run


def test_the_summary_has_the_sentence_a_sparkline_and_one_row_for_a_rhythm(inspect):
    stalls = [(start, start + 4) for start in range(20, 600, 30)]
    done = inspect({"night/galera_8.txt": sysbench_log(rates(1000, 620, stalls))})
    title, sentence, sparkline, *rest = done.stdout.splitlines()
    assert "variant galera, concurrency 8" in title
    assert "every 30 s, about 4 s each" in sentence
    assert set(sparkline.strip()) == {"_", "█"}
    assert [line.split()[:2] for line in rest if "100%" in line] == [["20", "stalls"]]


def test_a_latency_episode_and_the_grade_of_the_stalls_are_shown(inspect):
    lines = (f"{second},{100 * (second != 20)},{40 if 60 < second <= 80 else 10}" for second in range(1, 121))
    shown = " ".join(inspect({"a.csv": "\n".join(["time,tps,latency_avg_ms", *lines])}).stdout.split())
    assert "stalled 0.8% (minor)" in shown
    assert "latency 60 s 80 s avg from 10 to 40 ms" in shown


@pytest.mark.parametrize(
    ("log", "measures"),
    [
        ("1.0-oltp.txt", r"transactions [\d,]+, .*, [\d,]+ qps, errors \d+, errors [\d.]+/s, reconnects 0"),
        ("1.0-fileio.txt", r"[\d,]+ IOPS, reads [\d,.]+/s, .*, read [\d.]+ MiB/s, written [\d.]+ MiB/s"),
    ],
)
def test_a_measure_has_its_unit_once(inspect, log, measures):
    shown = " ".join(inspect({log: (ROOT / "tests/fixtures/sysbench" / log).read_text()}).stdout.split())
    assert re.search(f"Measures: .*{measures}", shown)
    assert "per_s" not in shown
    assert not re.search(r"qps [\d,]+ qps", shown)


def test_json_has_the_series_only_when_asked(inspect):
    files = {"a.txt": sysbench_log(per_second := rates(100))}
    assert "series" not in json.loads(inspect(files, "--json").stdout)["runs"][0]
    assert (
        json.loads(inspect(files, "--json", "--series").stdout)["runs"][0]["series"]["throughput"]
        == per_second
    )


def test_an_unreadable_file_is_named_and_the_others_are_still_shown(inspect):
    done = inspect({"a.txt": sysbench_log(rates(100)), "b.txt": ""}, "--json")
    assert (done.exit_code, done.stderr, len(json.loads(done.stdout)["runs"])) == (2, "b.txt is empty.\n", 1)


def test_a_non_result_is_a_fault_only_if_it_is_named_on_its_own(inspect):
    files = {"study/a.txt": sysbench_log(rates(100)), "study/go.sh": "true\n", "study/README": "Hello.\n"}
    inspect(files)
    done = inspect({}, "study")
    assert (done.exit_code, done.stdout.splitlines()[-2:]) == (
        0,
        ["1 shell script skipped: study/go.sh.", "1 note skipped: study/README."],
    )

    done = inspect({}, "study", "study/README", "--json")
    assert (done.exit_code, done.stderr) == (2, "study/README is a note, not a benchmark's result.\n")
    assert json.loads(done.stdout)["skipped"] == [
        {
            "kind": "shell-script",
            "detail": "1 shell script skipped: study/go.sh.",
            "paths": ["study/go.sh"],
            "field": None,
        }
    ]


@pytest.mark.parametrize(
    ("option", "cause"),
    [("gone.txt", "does not exist"), ("--label=x", "key=value"), ("--pattern={", "pattern")],
)
def test_a_bad_argument_exits_2_with_the_cause(inspect, option, cause):
    done = inspect({"a.txt": sysbench_log(rates(100))}, option)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_names_are_neither_markup_nor_terminal_codes(inspect):
    done = inspect({"a.txt": sysbench_log(rates(100))}, "--variant", "[red]x[/]:smile:\x1b]0;title\x07")
    assert "[red]x[/]:smile:" in done.stdout
    assert "\x07" not in done.stdout


def test_help_imports_nothing_heavy():
    probe = "import sys, benchhub.cli; print({'django', 'numpy', 'httpx', 'celery'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "set()\n"


def test_a_terminal_that_cannot_show_a_name_still_gets_the_summary(installation):
    (installation.folder / "a.txt").write_text(sysbench_log(rates(100)))
    done = installation.command("inspect", "a.txt", "--variant", "Größe", PYTHONIOENCODING="ascii")
    assert (done.returncode, "variant Gr??e" in done.stdout) == (0, True)
