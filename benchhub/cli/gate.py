"""The command that lets a CI job fail on a regression."""

import sys
from pathlib import Path
from typing import Any

import click

from benchhub.cli.failure import Failure

FILE = click.Path(dir_okay=False, path_type=Path)
AMOUNT = click.FloatRange(min=0)


@click.command()
@click.option("--experiment", required=True, metavar="SLUG")
@click.option("--baseline", metavar="SIDE", help="A variant, or labels such as branch=main,os=linux.")
@click.option("--contender", required=True, metavar="SIDE", help="Written as for --baseline.")
@click.option("--baseline-commit", help="Default: the contender's batch, else the runs since a change point.")
@click.option("--contender-commit", help="The value of the label `commit`. Default: the latest.")
@click.option("--batch", help="Only the contender's runs of this batch.")
@click.option("--workload", help="Only the runs of this workload.")
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="Only the runs with this. Repeatable.")
@click.option("--measure", help="Default: throughput, tail latency and stall time together.")
@click.option("--threshold", metavar="SHARE", help="The smallest change that matters. Default: 2%.")
@click.option("--noise", metavar="SHARE", help="How much one run varies, for cells with no repeats.")
@click.option("--must-detect", metavar="SHARE", help="Exit 2 if such a loss could go unseen, such as 10%.")
@click.option("--min-throughput", type=AMOUNT, metavar="RATE", help="In every cell.")
@click.option("--max-p95", "max_p95_ms", type=AMOUNT, metavar="MS", help="In every cell.")
@click.option("--max-p99", "max_p99_ms", type=AMOUNT, metavar="MS", help="In every cell.")
@click.option("--max-stall", "max_stall_s", type=AMOUNT, metavar="SECONDS", help="In every run.")
@click.option("--warn-only", is_flag=True, help="Report a regression or a broken limit, but exit 0.")
@click.option("--fail-on-inconclusive", is_flag=True, help="Exit 1 if the verdict is inconclusive.")
@click.option("--allow-unlike", is_flag=True, help="The sides may differ in scale, rate limit or hardware.")
@click.option("--format", "output", type=click.Choice(["text", "json", "junit", "markdown"]), default="text")
@click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
@click.option("--junit", type=FILE, help="Also write JUnit XML to this file.")
@click.option("--markdown", type=FILE, help="Also append Markdown to this file, such as a job summary.")
@click.option("--timeout", type=AMOUNT, default=600, show_default=True, help="Seconds to wait for imports.")
@click.option(
    "--retry", type=AMOUNT, default=30, show_default=True, help="Seconds to retry a server that is down."
)
def gate(
    experiment: str,
    output: str,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    timeout: float,
    retry: float,
    **query: Any,
) -> None:
    """Exit 0 if the contender is no regression, 1 if it is, and 2 if it could not be judged."""
    import json

    from apps.analysis.verdicts.reports import REPORTS
    from apps.client.gate import run_gate

    if query["warn_only"] and query["fail_on_inconclusive"]:
        raise Failure("--warn-only and --fail-on-inconclusive contradict each other.")
    given = {name: value for name, value in query.items() if value is not None and value is not False}
    reply = run_gate(experiment, given, timeout, retry, lambda line: click.echo(line, err=True))
    if as_json or output == "json":
        click.echo(json.dumps(reply))
    else:
        report = REPORTS[output](reply)
        click.echo(report if output == "text" else report.encode(), nl=False)
    if reply["outcome"] == "unjudged":
        reason = next(check["detail"] for check in reply["checks"] if check["outcome"] == "unjudged")
        click.echo(f"Error: {reason}", err=True)
    for path, kind, mode in ((junit, "junit", "w"), (markdown, "markdown", "a")):
        if path:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open(mode, encoding="utf-8") as file:
                    file.write(REPORTS[kind](reply))
            except OSError as error:
                raise Failure(f"Cannot write {path}: {error.strerror}.") from error
    sys.exit(reply["exit_code"])


COMMANDS = (gate,)
