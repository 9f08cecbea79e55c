import click


class Failure(click.ClickException):
    """One line on standard error, and exit code 2."""

    exit_code = 2
