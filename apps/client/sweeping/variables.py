"""The variables that a sweep changes, and their return to what they were.

What undoes a change is written down before the change is made. A second process holds it too, and carries it
out if the sweep is killed; if the whole machine goes down, the plan's next sweep does.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from apps.client.signals import Warn
from apps.client.sweeping.databases import DatabaseError, database_at
from apps.client.sweeping.journal import Journal, write_safely
from apps.client.sweeping.templates import AxisValue

RESTORE_WITHIN_S = 60
RETRY_S = 2

# By database, then by variable.
UndoStatements = dict[str, dict[str, str]]


class NotRestored(DatabaseError):
    pass


class ServerVariables:
    def __init__(self, urls: Sequence[str], path: Path) -> None:
        self._databases = {database.name: database for database in map(database_at, urls)}
        self._path = path
        self._originals: UndoStatements = {}
        self._changed: UndoStatements = {}

    def read_originals(self, names: Sequence[str]) -> None:
        for url, database in self._databases.items():
            for name in names:
                try:
                    self._originals.setdefault(url, {})[name] = database.undoing(name)
                except DatabaseError as error:
                    raise DatabaseError(f"{name} cannot be varied. {error}") from None

    def apply(self, values: Mapping[str, AxisValue]) -> None:
        for url, database in self._databases.items():
            for name, value in values.items():
                is_first = name not in self._changed.setdefault(url, {})
                if is_first:
                    self._changed[url][name] = self._originals[url][name]
                    write_safely(self._path, self._changed)
                try:
                    if "=" in value.text:  # as in optimizer_switch, which keeps the flags that are not named
                        database.execute(self._originals[url][name])
                    database.set(name, value)
                except DatabaseError as error:
                    if is_first and error.is_refusal:  # nothing has changed, and undoing would be refused too
                        del self._changed[url][name]
                        write_safely(self._path, self._changed)
                    raise DatabaseError(f"{name} could not be set to {value.text}. {error}") from None

    def restore(self, warn: Warn, patience_s: float = RESTORE_WITHIN_S) -> None:
        """Restores every recorded variable, also those of an earlier sweep.

        Raises NotRestored, with what to do by hand.
        """
        if not self._path.exists():
            return
        left: UndoStatements = json.loads(self._path.read_text())
        names = sorted({name for statements in left.values() for name in statements})
        deadline = time.monotonic() + patience_s
        while (error := self._undo(left)) and time.monotonic() < deadline and not error.is_refusal:
            time.sleep(RETRY_S)
        if error:
            write_safely(self._path, left)
            by_hand = " ".join(f"On {url}: {'; '.join(todo.values())};" for url, todo in left.items() if todo)
            raise NotRestored(
                f"Variables are still changed. {error} `benchhub sweep --restore` tries again. {by_hand} "
                f"If you do that yourself, delete {self._path}."
            )
        self._path.unlink()
        if names:
            warn(f"Put back {', '.join(names)}.")

    def _undo(self, left: UndoStatements) -> DatabaseError | None:
        failure = None
        for url, statements in left.items():
            for name, statement in reversed(list(statements.items())):
                try:
                    if url not in self._databases:
                        raise DatabaseError(f"The plan no longer names {url}.", is_refusal=True)
                    self._databases[url].execute(statement)
                    del statements[name]
                except DatabaseError as error:
                    failure = error
        return failure


@contextmanager
def changeable(
    names: Sequence[str], urls: Sequence[str], journal: Journal, warn: Warn
) -> Iterator[ServerVariables]:
    variables = ServerVariables(urls, journal.undoing_path)
    variables.read_originals(names)
    with _guarded(urls, journal) if names else nullcontext():
        try:
            yield variables
        finally:
            variables.restore(warn)


@contextmanager
def _guarded(urls: Sequence[str], journal: Journal) -> Iterator[None]:
    """Keeps a process that restores the variables if this one is killed.

    It waits for its input to close, which the kernel sees to however this process ends.
    """
    guard = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=[journal.lock],  # so that no new sweep reads the variables before they are back
        start_new_session=True,
    )
    assert guard.stdin
    guard.stdin.write(json.dumps([list(urls), str(journal.undoing_path)]).encode())
    guard.stdin.flush()
    try:
        yield
    finally:
        guard.kill()
        guard.communicate()


def _guard() -> None:
    def warn(text: str) -> None:
        with suppress(OSError):
            print(f"benchhub: The sweep was killed. {text}", file=sys.stderr)

    urls, path = json.loads(sys.stdin.read())
    try:
        ServerVariables(urls, Path(path)).restore(warn)
    except NotRestored as error:
        warn(str(error))


if __name__ == "__main__":
    _guard()
