"""Helpers for printing text and tables to a terminal."""

from rich.console import Console
from rich.table import Table


def console() -> Console:
    # Names come from users' files, so nothing in them is markup.
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: object) -> str:
    """Replaces control characters with spaces, so that a file cannot drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def plain_table(*headings: str) -> Table:
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table
