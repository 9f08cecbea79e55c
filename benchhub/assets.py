"""Locates the pages' scripts and styles, and computes the checksum in their URLs."""

import zlib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries static/ and templates/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent


def checksum(folder: Path) -> str:
    """Returns a checksum of the files' names and contents. Dates are left out, so that all servers agree."""
    total = 0
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        total = zlib.crc32(bytes(path.relative_to(folder)) + path.read_bytes(), total)
    return f"{total:08x}"
