"""Commands that put hosts into downtime."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchhub.cli.client import connected, warn
from benchhub.cli.failure import Failure

if TYPE_CHECKING:
    from apps.client.api import Api

UNFINISHED = ("pending", "scheduled", "active", "cancelling", "failed")

hosts_option = click.option("--host", "hosts", multiple=True, metavar="NAME", help="Repeatable.")
tag_option = click.option("--tag", help="Every host with this tag.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
wait_option = click.option(
    "--wait", is_flag=True, help="Return once Opsview agrees, and fail if it does not."
)
timeout_option = click.option(
    "--timeout",
    default=120,
    show_default=True,
    type=click.IntRange(min=0),
    help="Seconds to wait for Opsview.",
)


def show(windows: list[dict[str, Any]], as_json: bool, single: bool = False) -> None:
    import json

    from apps.client.downtime_table import print_windows

    if as_json:
        click.echo(json.dumps(windows[0] if single else {"results": windows}))
    elif windows:
        print_windows(windows)
    else:
        click.echo("No windows.")


def show_change(change: Callable[["Api"], dict[str, Any]], wait: bool, timeout: int, as_json: bool) -> None:
    from apps.client import downtime as client
    from apps.client.terminal import printable

    with connected() as api:
        window = client.wait_until_settled(api, change(api), timeout if wait else 0)
        show([window], as_json, single=True)
        if wait and not client.is_confirmed(window):
            raise Failure(printable(client.state_sentence(window)))


@click.group()
def downtime() -> None:
    """Put hosts into downtime, through the server at BENCHHUB_URL with BENCHHUB_TOKEN."""


@downtime.command()
@hosts_option
@tag_option
@click.option("--comment", default="From the command line", help="Why.")
@click.option("--start", metavar="TIME", help="ISO 8601, with an offset or --time-zone. Default: now.")
@click.option("--end", metavar="TIME")
@click.option("--duration", metavar="LENGTH", help="Such as 30m or 1d. Default: 2h.")
@click.option("--repeat", type=click.Choice(["daily", "weekly"]), help="Needs --time-zone.")
@click.option("--time-zone", metavar="ZONE", help="Such as Europe/Berlin.")
@click.option("--until", metavar="TIME", help="No repeat starts after this.")
@click.option("--idempotency-key", metavar="KEY", help="Running again with it makes no second window.")
@wait_option
@timeout_option
@json_option
def create(idempotency_key: str | None, wait: bool, timeout: int, as_json: bool, **fields: Any) -> None:
    """Make a window, now or later."""
    from apps.client.downtime import create_window

    show_change(lambda api: create_window(api, fields, idempotency_key), wait, timeout, as_json)


@downtime.command()
@click.argument("window_id", metavar="ID", type=click.IntRange(min=1))
@click.option("--by", "extend_by", metavar="LENGTH", help="Such as 30m.")
@click.option("--end", metavar="TIME", help="ISO 8601, with an offset.")
@wait_option
@timeout_option
@json_option
def extend(window_id: int, wait: bool, timeout: int, as_json: bool, **fields: Any) -> None:
    """Move a window's end later."""
    from apps.client.downtime import extend_window

    if bool(fields["extend_by"]) == bool(fields["end"]):
        raise click.UsageError("Give either --by or --end.")
    show_change(lambda api: extend_window(api, window_id, fields), wait, timeout, as_json)


@downtime.command("list")
@hosts_option
@click.option("--all", "everything", is_flag=True, help="Past and cancelled windows too.")
@json_option
def list_(hosts: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Print the present and coming windows, those made in Opsview included."""
    from datetime import UTC, datetime

    from apps.client.downtime import list_windows

    unfinished = {} if everything else {"state": UNFINISHED, "start": datetime.now(UTC).isoformat()}
    with connected() as api:
        windows = list_windows(api, {"host": hosts, **unfinished})
        show(sorted(windows, key=lambda window: window["start"]), as_json)


@downtime.command()
@click.argument("window_id", metavar="[ID]", type=click.IntRange(min=1), required=False)
@hosts_option
@click.option("--repeats", is_flag=True, help="With an ID, also stop the window from repeating.")
@wait_option
@timeout_option
@json_option
def cancel(
    window_id: int | None, hosts: tuple[str, ...], repeats: bool, wait: bool, timeout: int, as_json: bool
) -> None:
    """Cancel one window, or this token's windows on some hosts."""
    from apps.client import downtime as client
    from apps.client.terminal import printable

    if bool(window_id) == bool(hosts) or (repeats and hosts):
        raise click.UsageError("Give either an ID or --host. --repeats goes with an ID.")
    with connected() as api:
        if window_id is None:
            windows = client.cancel_own_windows(api, hosts)
        else:
            windows = (
                client.cancel_with_repeats(api, window_id)
                if repeats
                else [client.cancel_window(api, window_id)]
            )
        windows = [client.wait_until_settled(api, window, timeout if wait else 0) for window in windows]
        show(windows, as_json)
        if wait and (late := [window for window in windows if window["state"] == "cancelling"]):
            raise Failure(printable(client.state_sentence(late[0])))


@downtime.command("exec", context_settings={"allow_interspersed_args": False})
@hosts_option
@tag_option
@click.option("--comment", help="Why. Default: the command's name.")
@click.option("--lease", default="5m", show_default=True, help="How long the window outlives a kill -9.")
@click.option("--run-anyway", is_flag=True, help="With no window, warn and run the command all the same.")
@timeout_option
@click.argument("command", nargs=-1, required=True)
def exec_(command: tuple[str, ...], lease: str, run_anyway: bool, timeout: int, **fields: Any) -> None:
    """Run a command with hosts in downtime, and exit as it does."""
    from apps.client.api import ApiError
    from apps.client.downtime_exec import run_in_downtime
    from apps.client.terminal import printable

    # Not its arguments, which may hold a password.
    fields["comment"] = fields["comment"] or f"Running {printable(Path(command[0]).name)}"
    try:
        sys.exit(run_in_downtime(command, fields, lease, timeout, warn, run_anyway))
    except ApiError as error:
        raise Failure(printable(error)) from error


COMMANDS: tuple[click.Command, ...] = (downtime,)
