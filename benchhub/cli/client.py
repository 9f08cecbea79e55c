"""What the commands that call a server share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from benchhub.cli.failure import Failure

if TYPE_CHECKING:
    from apps.client.api import Api


@contextmanager
def connected() -> Iterator["Api"]:
    from apps.client.api import Api, ApiError
    from apps.client.terminal import printable

    try:
        yield Api.from_environment()
    except ApiError as error:
        raise Failure(printable(error)) from error


def warn(text: str) -> None:
    """Prints a line on standard error. Standard output is left to the command that is being run."""
    from apps.client.terminal import printable

    with suppress(OSError):  # the terminal may be gone, and the command still running
        click.echo(f"benchhub: {printable(text)}", err=True)
