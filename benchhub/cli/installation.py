"""Starts Django for a command, and turns a bad set-up into one clear line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from benchhub.cli.failure import Failure
from benchhub.processes.numerics import tune_numpy


@contextmanager
def started_django() -> Iterator[None]:
    from benchhub.processes.memory import collect_cycles_less_often

    collect_cycles_less_often()
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError, connections

    os.environ["DJANGO_SETTINGS_MODULE"] = "benchhub.settings"
    tune_numpy()
    try:
        django.setup()
        yield
    except ImproperlyConfigured as error:
        raise Failure(str(error)) from error
    except OperationalError as error:
        raise Failure(f"Cannot use the database: {str(error).splitlines()[0]}") from error
    connections.close_all()


def open_installation() -> None:
    """Start Django, migrate the database and check the secret key."""
    with started_django():
        import benchhub.celery  # noqa: F401  (binds the apps' tasks to our broker)
        from apps.accounts.rotation import check_secret_key
        from benchhub.schema import ensure_schema

        ensure_schema()
        check_secret_key()


def open_for_serving() -> None:
    """Opens the installation and checks the queue's TLS, which only the server's processes need."""
    open_installation()
    from benchhub.broker import tls_problem

    if problem := tls_problem():
        raise Failure(problem)
