"""The error with which a command fails."""

import click


class Failure(click.ClickException):
    """An error that prints one line on standard error and exits with code 2."""

    exit_code = 2
