"""Starts Django for a command, and turns a bad set-up into one clear line."""

import os

from benchhub.cli.failure import Failure


def open_installation() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError, connections

    os.environ["DJANGO_SETTINGS_MODULE"] = "benchhub.settings"
    try:
        django.setup()
        import benchhub.celery  # noqa: F401  (binds the apps' tasks to our broker)
        from apps.accounts.rotation import check_secret_key
        from benchhub.schema import ensure_schema

        ensure_schema()
        check_secret_key()
    except ImproperlyConfigured as error:
        raise Failure(str(error)) from error
    except OperationalError as error:
        raise Failure(f"Cannot use the database: {str(error).splitlines()[0]}") from error
    connections.close_all()
