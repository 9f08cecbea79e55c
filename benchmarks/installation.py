"""A throwaway installation for the benchmarks that call the API in their own process."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import django


@contextmanager
def temporary_installation() -> Iterator[None]:
    """Sets Django up on SQLite in a temporary folder, whatever database the environment names."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("BENCHHUB_DATABASE_URL", None)
        os.environ.update(
            BENCHHUB_HOME=home,
            BENCHHUB_ALLOWED_HOSTS="testserver",
            DJANGO_SETTINGS_MODULE="benchhub.settings",
        )
        django.setup()
        yield
