"""The secret key: given in the environment, or generated into BENCHHUB_HOME."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from benchhub.environment import text

MIN_LENGTH = 32
FILE = "secret-key"
# Exists while a rotation is under way, so that the next start finishes one that was cut short.
PREVIOUS_FILE = "secret-key.old"


def is_given() -> bool:
    return bool(text("BENCHHUB_SECRET_KEY"))


def present(home: Path) -> str:
    if given := text("BENCHHUB_SECRET_KEY"):
        if len(given) < MIN_LENGTH:
            raise ImproperlyConfigured(f"BENCHHUB_SECRET_KEY needs at least {MIN_LENGTH} characters.")
        return given
    # Generated even for PostgreSQL: a second machine's own key is refused by the stored fingerprint.
    if not (home / FILE).exists():
        draft = _draft(home)
        with suppress(FileExistsError):
            os.link(draft, home / FILE)  # whole or not at all, and only one of two racing commands wins
        draft.unlink()
    return (home / FILE).read_text().strip()


def previous(home: Path) -> str:
    with suppress(FileNotFoundError):
        return text("BENCHHUB_OLD_SECRET_KEY") or (home / PREVIOUS_FILE).read_text().strip()
    return ""


def generate_next(home: Path) -> str:
    """Write a new key file and return its key. The old file stays until `forget_previous`."""
    draft = _draft(home)
    forget_previous(home)
    os.link(home / FILE, home / PREVIOUS_FILE)
    draft.replace(home / FILE)
    folder = os.open(home, os.O_RDONLY)
    os.fsync(folder)  # the key must outlast a power cut before anything is encrypted with it
    os.close(folder)
    return present(home)


def forget_previous(home: Path) -> None:
    (home / PREVIOUS_FILE).unlink(missing_ok=True)


def _draft(home: Path) -> Path:
    with tempfile.NamedTemporaryFile("w", dir=home, delete=False) as draft:
        draft.write(secrets.token_urlsafe(48))
        draft.flush()
        os.fsync(draft.fileno())
    return Path(draft.name)
