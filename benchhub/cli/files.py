"""Commands that take benchmark output."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from apps.formats.options import TABLE_LAYOUTS
from benchhub.cli.failure import Failure

Command = Callable[..., None]

INTERRUPTED = 130  # a shell's exit code for Ctrl-C

READING_PARAMETERS = (
    click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)),
    click.option("--variant", help="The thing under test. Default: from the file's path."),
    click.option("--workload", help="The benchmark's script or phase."),
    click.option("--concurrency", type=click.IntRange(min=1), help="For output that does not state it."),
    click.option("--label", multiple=True, metavar="KEY=VALUE", help="Repeatable."),
    click.option("--pattern", help="Fields from paths, such as '{variant}/{workload}_{concurrency}.txt'."),
    click.option("--leave-out", multiple=True, metavar="PATH", help="A file not to read. Repeatable."),
    click.option("--merge", is_flag=True, help="The files are parallel clients of one run."),
    click.option("--layout", type=click.Choice(TABLE_LAYOUTS), help="Tables: what the rows are."),
    click.option("--measure", help="Tables: the column of the main result, or what a grid holds."),
    click.option("--unit", help="Tables: the measure's unit."),
    click.option("--better", type=click.Choice(["higher", "lower"]), help="Tables: which way is better."),
    click.option("--variant-column", help="Tables: the column that names the variant."),
    click.option("--concurrency-column", help="Tables: the column of threads or clients."),
    click.option("--time-column", help="Tables: the time column of a series."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="Tables: the decimal mark."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)


def reading_parameters(command: Command) -> Command:
    for parameter in reversed(READING_PARAMETERS):
        command = parameter(command)
    return command


@click.command()
@reading_parameters
@click.option("--series", is_flag=True, help="With --json, add every interval.")
@click.option("--sensitivity", type=click.Choice(["low", "normal", "high"]), default="normal")
@click.option("--started-at", metavar="TIME", help="ISO 8601, with an offset. Places timestamped telemetry.")
@click.option("--offset", "offset_s", type=float, metavar="SECONDS", help="Added to the telemetry's times.")
def inspect(
    paths: tuple[Path, ...],
    as_json: bool,
    series: bool,
    sensitivity: Any,
    started_at: str | None,
    offset_s: float | None,
    label: tuple[str, ...],
    **fields: Any,
) -> None:
    """Parse and analyse files or folders, with no server."""
    from benchhub.processes.memory import collect_cycles_less_often, reuse_freed_memory
    from benchhub.processes.numerics import tune_numpy

    collect_cycles_less_often()
    reuse_freed_memory()
    tune_numpy()  # before NumPy is imported
    from apps.client.inspection import as_json_bytes, inspect_paths, parse_start
    from apps.formats.names.labels import parse_labels
    from apps.formats.options import ReadOptions
    from apps.formats.parallel import ForkPool, usable_cores

    try:
        options = ReadOptions(labels=parse_labels(label), started_at=parse_start(started_at), **fields)
        inspection = inspect_paths(paths, options, sensitivity, offset_s, ForkPool(usable_cores()))
    except ValueError as error:
        raise Failure(str(error)) from error
    gc.freeze()  # spares the collector its walk through the modules at exit
    if as_json:
        if inspection.runs:
            click.echo(as_json_bytes(inspection, series))
    else:
        from apps.client.run_summary import print_inspection

        print_inspection(inspection)
    for problem in inspection.problems:
        click.echo(problem.detail, err=True)
    sys.exit(2 if inspection.problems else 0)


@click.command()
@reading_parameters
@click.option("--experiment", metavar="SLUG", help="Created on first use. Default: the folder's name.")
@click.option("--host", multiple=True, help="A machine that took part. Repeatable.")
@click.option("--started-at", metavar="TIME", help="ISO 8601, with an offset.")
@click.option("--batch", help="A name for runs made together, such as a CI job's id.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and store nothing.")
@click.option("--timeout", default=600, show_default=True, help="Seconds to wait for the import.")
def upload(paths: tuple[Path, ...], as_json: bool, timeout: int, **fields: Any) -> None:
    """Send files or folders to the server at BENCHHUB_URL, with BENCHHUB_TOKEN."""
    import json

    from apps.client.api import Api, ApiError
    from apps.client.local_files import dropped_folder, gather, named_alone
    from apps.client.upload import upload_files
    from apps.client.upload_summary import failures, print_upload, showing_progress

    try:
        api, files = Api.from_environment(), gather(paths)
        with showing_progress() as on_progress:
            outcome = upload_files(
                api, files, fields | {"folder": dropped_folder(paths)}, timeout, on_progress
            )
    except (ApiError, ValueError) as error:
        raise Failure(str(error)) from error
    reply = outcome.reply
    if reply is None or (outcome.is_interrupted and reply["status"] == "cancelled"):
        click.echo("Cancelled. Nothing was stored.", err=True)
        sys.exit(INTERRUPTED)
    if as_json:
        click.echo(json.dumps(reply))
    else:
        print_upload(reply)
    reasons = failures(reply, named_alone(paths, files))
    for reason in reasons:
        click.echo(reason, err=True)
    if outcome.is_interrupted:
        click.echo("It was too late to cancel: the import has finished.", err=True)
        sys.exit(INTERRUPTED)
    sys.exit(2 if reasons else 0)


@click.command()
@click.option("--experiment", metavar="SLUG", help="Only the uploads with runs in this experiment.")
def reimport(experiment: str | None) -> None:
    """Read stored uploads again with the current parsers. Ids and edits are kept."""
    from benchhub.cli.installation import open_installation

    open_installation()
    from apps.runs.importing.reimport import reimport_all
    from apps.runs.models import Experiment

    if experiment and not Experiment.objects.filter(slug=experiment).exists():
        raise Failure(f"There is no experiment {experiment}.")
    outcome = reimport_all(experiment)
    click.echo(
        f"Uploads read again: {outcome.uploads}. Runs updated: {outcome.updated}, added: {outcome.added}."
    )
    for problem in outcome.problems:
        click.echo(problem, err=True)
    sys.exit(2 if outcome.problems else 0)


COMMANDS = (inspect, upload, reimport)
