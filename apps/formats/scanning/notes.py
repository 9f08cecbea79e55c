"""The warnings and errors gathered while reading one run."""

from apps.formats.scanning.lines import MAX_LINE_BYTES, LogLine

MAX_LINE_WARNINGS = 20
MAX_ERRORS = 3


class Notes:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self._general: list[str] = []
        self._by_line: list[str] = []
        self._unlisted = 0

    def warn(self, sentence: str) -> None:
        if sentence not in self._general:
            self._general.append(sentence)

    def warn_at(self, line: LogLine, predicate: str) -> None:
        """Adds a warning that quotes the line.

        `predicate` continues "Line 7": "cannot be read". Viewers see nothing after a colon.
        """
        shown = line.text.removesuffix("nan") if line.cut else line.text
        quote = f": {_shorten(shown, 100)}" if shown else "."
        self._add(f"Line {line.number} {predicate}{quote}")

    def unreadable(self, line: LogLine) -> None:
        if line.too_long:
            self.warn_at(line, f"is longer than {MAX_LINE_BYTES:,} bytes and is left out")
        else:
            self.warn_at(line, "looks like data but cannot be read, and is left out")

    def impossible(self, line: LogLine) -> None:
        self.warn_at(line, "holds an impossible value and is left out")

    def fail(self, message: str) -> None:
        message = _shorten(message, 300)
        if len(self.errors) < MAX_ERRORS and message not in self.errors:
            self.errors.append(message)

    def absorb(self, other: "Notes", path: str | None = None) -> None:
        """Takes over the notes on another part of the run, which is in the file `path` if given."""
        for sentence in other._general:
            self.warn(sentence)
        for sentence in other._by_line:
            self._add(f"{path}: {sentence}" if path else sentence)
        self._unlisted += other._unlisted
        for message in other.errors:
            self.fail(message)

    @property
    def error(self) -> str | None:
        return "\n".join(self.errors) or None

    @property
    def warnings(self) -> tuple[str, ...]:
        rest = [f"Warnings about {self._unlisted:,} more lines are not listed."] if self._unlisted else []
        return (*self._general, *self._by_line, *rest)

    def _add(self, sentence: str) -> None:
        if len(self._by_line) < MAX_LINE_WARNINGS:
            self._by_line.append(sentence)
        else:
            self._unlisted += 1


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
