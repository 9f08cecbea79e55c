"""Scratch installations for the benchmarks."""

import itertools
import subprocess
import sys
from typing import Any

from benchmarks.speed.timing import Bench
from tests.support.installation import Installation

numbers = itertools.count()


def new_installation(bench: Bench, **variables: str) -> Any:
    (folder := bench.folder / f"site{next(numbers)}").mkdir()
    return Installation(folder, **variables)


def fill(installation: Any, *arguments: object) -> None:
    """Fills the installation from a process of its own, since Django can be set up only once."""
    command = [sys.executable, "-m", "benchmarks.speed.filling", *map(str, arguments)]
    subprocess.run(command, env=installation.environment, check=True)


def kept_connection(installation: Any) -> Any:
    api = installation.api()
    del api.headers["Connection"]
    api.timeout = 600
    return api
