"""The command that runs on a monitored host."""

from pathlib import Path

import click

from benchhub.cli.failure import Failure


@click.command()
@click.option(
    "--host", required=True, metavar="NAME", help="This machine's name in BenchHub. Add it there first."
)
@click.option(
    "--interval", type=click.IntRange(1, 3600), default=10, show_default=True, help="Seconds between samples."
)
@click.option(
    "--spool",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where samples wait while the server is unreachable. Default: under ~/.local/state/benchhub.",
)
@click.option(
    "--spool-mb",
    type=click.IntRange(min=1),
    default=256,
    show_default=True,
    help="Beyond this, the oldest are dropped.",
)
def agent(host: str, interval: int, spool: Path | None, spool_mb: int) -> None:
    """Send this machine's /proc to the server at BENCHHUB_URL, with BENCHHUB_TOKEN."""
    import logging
    import signal
    from contextlib import suppress

    from apps.client.agent import default_spool_folder, run_agent
    from apps.client.agent_spool import SpoolError
    from apps.client.api import Api, ApiError
    from apps.collectors.model import PollFailed

    logging.basicConfig(format="%(asctime)s %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        api = Api.from_environment()
        with suppress(KeyboardInterrupt):
            run_agent(api, host, interval, spool or default_spool_folder(api, host), spool_mb << 20)
    except (ApiError, PollFailed, SpoolError) as error:
        raise Failure(str(error)) from error


COMMANDS = (agent,)
