"""Finds the command lines that were saved along with a tool's output."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from apps.formats.scanning.lines import MAX_LINE_BYTES, LogLine, has_any
from apps.formats.scanning.notes import Notes

_END_OF_COMMAND = re.compile(r" \d?>| &>| \|| &&|;(?: |$)| &$| #")
_LOOP = re.compile(r"\b(?:for|while) .{0,300}\bdo\b")


@dataclass(frozen=True)
class Command:
    text: str
    starts_run: bool  # unlike `prepare` or `cleanup`
    workload: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    # Never reported. It only shows whether the command belongs to the output that follows it.
    concurrency: str | None = None

    def number(self, option: str) -> float | None:
        value = self.options.get(option, "")
        return (float(value) or None) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value) else None

    def fits(self, concurrency: int | None, notes: Notes) -> bool:
        stated = self.concurrency or ""
        if concurrency is None or not stated.isdigit() or stated == str(concurrency):
            return True
        notes.warn(
            f"The command line before this run asks for a concurrency of {stated}, not {concurrency}, "
            "so it is not used."
        )
        return False


class CommandWatcher:
    """Holds the command that was seen last, until the run it started takes it."""

    def __init__(
        self, program: re.Pattern[str], parse: Callable[[str, list[str]], Command | None], *keywords: str
    ) -> None:
        """Every match of `program` has one of the `keywords`, which are far quicker to look for."""
        self._program, self._keywords = program, keywords
        self._parse = parse
        self._unfinished = ""
        self._in_loop = False
        self._pending: Command | None = None
        self._ambiguous = False

    def see(self, line: LogLine) -> Command | None:
        """Reads a line, and returns the command that it completes, if any."""
        if self._unfinished:
            text = f"{self._unfinished} {line.text}"
        elif has_any(line.text, self._keywords) and (found := self._program.search(line.text)):
            text = line.text[found.start() :]
        else:
            return None
        in_loop = bool(_LOOP.search(line.text)) or (self._in_loop and bool(self._unfinished))
        if text.endswith("\\") and len(text) < MAX_LINE_BYTES:
            self._unfinished, self._in_loop = text[:-1].rstrip(), in_loop
            return None
        self._unfinished = ""
        command = self._last_command(text)
        if command:
            earlier = None if self._in_loop else self._pending
            differs = earlier is not None and earlier.starts_run and earlier.workload != command.workload
            self._ambiguous = self._ambiguous or (differs and command.starts_run)
            self._pending, self._in_loop = command, in_loop
        return command

    def take(self, notes: Notes) -> Command | None:
        command, ambiguous = self._pending, self._ambiguous
        if not self._in_loop:
            self._pending, self._ambiguous = None, False
        if ambiguous:
            notes.warn("Command lines for different workloads precede this run, so none is used.")
            return None
        return command if command and command.starts_run else None

    def _last_command(self, text: str) -> Command | None:
        """Returns the line's command: of `prepare && run && cleanup`, the one that runs the benchmark."""
        commands = []
        for part in _END_OF_COMMAND.split(text):
            if found := self._program.search(part):
                written = part[found.start() :].strip()
                commands.append(self._parse(written, _words(written)))
        runs = [command for command in commands if command and command.starts_run]
        self._ambiguous = self._ambiguous or len({command.workload for command in runs}) > 1
        return runs[-1] if runs else next(filter(None, commands), None)


def literal_options(options: Mapping[str, str]) -> dict[str, str]:
    """Returns the options without passwords, and without values that the shell had yet to expand."""
    return {
        name: value
        for name, value in options.items()
        if "password" not in name and not any(mark in value for mark in ("$", "`", "***"))
    }


def long_options(words: list[str]) -> dict[str, str]:
    """Returns the `--name=value` and `--flag` options, with `-` for `_` in their names."""
    pairs = (word[2:].partition("=") for word in words if word.startswith("--") and len(word) > 2)
    return {name.replace("_", "-"): value if equals else "on" for name, equals, value in pairs}


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # the command was itself inside quotes
        return [word.strip("'\"") for word in text.split()]
