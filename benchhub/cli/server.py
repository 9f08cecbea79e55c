"""Commands that start the server's processes."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from benchhub.cli.installation import open_for_serving
from benchhub.processes.queues import QUEUES

if TYPE_CHECKING:
    from benchhub.processes.supervisor import ChildProcess


def listening_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--demo", is_flag=True, help="Load the examples once into an empty installation.")(
        command
    )
    command = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))(command)
    return click.option("--host", default="127.0.0.1", show_default=True)(command)


def prepare_to_listen(host: str, port: int, demo: bool) -> int:
    """Take the port, bring the database up to date, greet, and return the socket's descriptor."""
    from benchhub.processes.listener import browser_url, is_loopback, listen

    listener = listen(host, port)
    # Beyond loopback, the names by which people reach the machine are not known here.
    os.environ.setdefault(
        "BENCHHUB_ALLOWED_HOSTS", f"localhost,127.0.0.1,[::1],{host}" if is_loopback(host) else "*"
    )
    open_for_serving()
    from django.conf import settings
    from django.db import connections

    from apps.accounts.first_admin import issue_setup_path

    if demo:
        _load_examples()
    url = browser_url(host, listener.getsockname()[1])
    if settings.SECURE_SSL_REDIRECT:
        url = settings.BENCHHUB_URL or url  # the proxy is the only way in
    settings.BENCHHUB_URL = settings.BENCHHUB_URL or url  # for the links in the workers' notifications
    click.echo(f"BenchHub is at {url}/")
    if path := issue_setup_path():
        click.echo(f"Create the admin account with this one-time link: {url}{path}")
    connections.close_all()
    return listener.detach()


def _load_examples() -> None:
    from apps.runs.demo import queue_examples_once
    from apps.telemetry.demo import add_example_hosts

    add_example_hosts()  # first, since the examples mark the offer as made
    queue_examples_once()


@click.command()
@listening_options
def serve(host: str, port: int, demo: bool) -> None:
    """Migrate, then run the web server, the workers and beat until Ctrl-C."""
    descriptor = prepare_to_listen(host, port, demo)
    from benchhub.processes.background import run_beat
    from benchhub.processes.supervisor import ChildProcess, supervise
    from benchhub.processes.web import WebServer

    web_server = WebServer(descriptor)
    supervise(
        [
            ChildProcess("web", web_server.run),
            *_workers(QUEUES["imports"].size),
            ChildProcess("beat", run_beat),
        ]
    )


def _workers(processes: int) -> list["ChildProcess"]:
    from benchhub.processes.background import run_worker
    from benchhub.processes.supervisor import ChildProcess

    return [ChildProcess(f"{queue} worker", partial(run_worker, queue, processes)) for queue in QUEUES]


@click.command()
@listening_options
def web(host: str, port: int, demo: bool) -> None:
    """Migrate, then run the web server alone."""
    descriptor = prepare_to_listen(host, port, demo)
    from benchhub.processes.web import WebServer

    WebServer(descriptor).run()


@click.command()
@click.option("--queue", type=click.Choice(list(QUEUES)), help="Do only this kind of work.")
@click.option(
    "--processes",
    default=QUEUES["imports"].size,
    show_default=True,
    type=click.IntRange(min=1),
    help="How many large imports run at once. Small ones have two more.",
)
def worker(queue: str | None, processes: int) -> None:
    """Run the Celery workers alone: one for each queue."""
    open_for_serving()
    if queue is None:
        from benchhub.processes.supervisor import supervise

        supervise(_workers(processes))
    else:
        from benchhub.processes.background import run_worker

        run_worker(queue, processes)


@click.command()
def beat() -> None:
    """Run Celery beat alone. An installation needs one."""
    open_for_serving()
    from benchhub.processes.background import run_beat

    run_beat()


@click.command()
@click.argument("process", type=click.Choice(["web", "worker", "beat"]))
@click.option("--port", default=8000, show_default=True, help="The web server's port.")
@click.option("--queue", type=click.Choice(list(QUEUES)), help="For a worker that serves only this queue.")
def health(process: str, port: int, queue: str | None) -> None:
    """Exit 0 if that process is running on this machine, otherwise 1."""
    from benchhub.processes.liveness import trouble_with

    if trouble := trouble_with(process, port, queue):
        raise click.ClickException(trouble)


COMMANDS = (serve, web, worker, beat, health)
