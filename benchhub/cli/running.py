"""Commands that run benchmarks on this machine."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from benchhub.cli.client import connected, warn
from benchhub.cli.failure import Failure

if TYPE_CHECKING:
    from apps.client.api import Api
    from apps.client.signals import Signals

DOWNTIME_LEASE = "5m"
OPSVIEW_TIMEOUT_S = 120


@contextmanager
def downtime_if(
    wanted: bool, api: "Api", hosts: Sequence[str], comment: str, signals: "Signals"
) -> Iterator[Callable[[], None]]:
    """Hold the hosts in downtime if `wanted`. Yields the function to call regularly to renew the window."""
    from apps.client.downtime_exec import held_window
    from apps.client.terminal import printable

    if not wanted:
        yield lambda: None
        return
    fields = {"hosts": list(hosts), "comment": printable(comment)}
    with held_window(api, fields, DOWNTIME_LEASE, OPSVIEW_TIMEOUT_S, signals, warn) as lease:
        yield lease.keep


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--experiment", metavar="SLUG", help="Created on first use.")
@click.option("--variant", help="The thing under test.")
@click.option("--host", "hosts", multiple=True, metavar="NAME", help="Polled every second. Repeatable.")
@click.option("--workload", help="Default: from the command.")
@click.option("--concurrency", type=click.IntRange(min=1), help="For output that does not state it.")
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="Repeatable.")
@click.option("--batch", help="A name for runs made together, such as a CI job's id.")
@click.option("--downtime", is_flag=True, help="Keep the hosts in downtime while it runs.")
@click.option(
    "--patience",
    default=30,
    show_default=True,
    type=click.IntRange(min=0),
    help="Seconds to wait at the end for an unreachable server.",
)
@click.option(
    "--result", type=click.File("w", lazy=False), help="Write the analysed runs to this file, as JSON."
)
@click.argument("command", nargs=-1, required=True)
def run(
    command: tuple[str, ...],
    label: tuple[str, ...],
    downtime: bool,
    patience: int,
    result: TextIO | None,
    **fields: Any,
) -> None:
    """Run a benchmark here, stream it to the server at BENCHHUB_URL, and exit as it does."""
    import json

    from apps.client.running.benchmark import Runner
    from apps.client.running.facts import interval_hint
    from apps.client.running.final_report import closing_lines
    from apps.client.running.jobs import end_abandoned_jobs, still_running
    from apps.client.running.leftovers import send_leftovers
    from apps.client.signals import Interrupted, Signals, missing_program
    from apps.formats.names.labels import parse_labels

    if downtime and not any(fields["hosts"]):
        raise click.UsageError("--downtime needs a --host.")
    try:
        # An empty option, as from an unset shell variable, is left out.
        fields |= {
            "labels": parse_labels(list(filter(None, label))),
            "hosts": list(filter(None, fields["hosts"])),
        }
        fields = {name: value for name, value in fields.items() if value}
    except ValueError as error:
        raise Failure(str(error)) from error
    if code := missing_program(command[0], warn):
        sys.exit(code)
    if hint := interval_hint(command):
        warn(hint)
    signals, comment = Signals(to_descendants=True), f"Running {Path(command[0]).name}"
    try:
        if left := end_abandoned_jobs(warn):
            raise Failure(still_running(left))
        with (
            connected() as api,
            downtime_if(downtime, api, fields.get("hosts", ()), comment, signals) as keep,
        ):
            outcome = Runner(api, signals, warn, patience, keep).run(command, fields)
    except Interrupted:
        sys.exit(signals.exit_code)
    except OSError as error:
        raise Failure(f"Cannot store the output on this machine: {error}") from error
    if outcome.reply and not signals.received:
        send_leftovers(api, signals, warn)
    for line in closing_lines(outcome.reply) if outcome.reply else ():
        warn(line)
    if result:
        json.dump({"exit_code": outcome.exit_code, "runs": outcome.runs}, result)
    sys.exit(outcome.exit_code)


@click.command()
def send() -> None:
    """Send the runs that wait on this machine because the server was unreachable."""
    from apps.client.running.leftovers import send_leftovers
    from apps.client.signals import Signals

    with connected() as api:
        leftovers = send_leftovers(api, Signals(), warn)
    if not leftovers:
        warn("No run is waiting.")
    sys.exit(0 if all(leftover.reply for leftover in leftovers) else 2)


COMMANDS: tuple[click.Command, ...] = (run, send)
