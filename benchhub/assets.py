"""Where the pages' scripts and styles lie, and a name for their present contents."""

import zlib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries static/ and templates/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent


def checksum(folder: Path) -> str:
    """Of names and contents, and not of dates, so that all web servers of one release agree."""
    total = 0
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        total = zlib.crc32(bytes(path.relative_to(folder)) + path.read_bytes(), total)
    return f"{total:08x}"
