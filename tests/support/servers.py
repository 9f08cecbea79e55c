"""A real PostgreSQL and Redis, on free loopback ports."""

import itertools
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import psycopg

from tests.support.certificates import identity
from tests.support.programs import (
    accepts_connections,
    eventually,
    free_port,
    program,
    running,
    server_folder,
    unprivileged,
)

database_numbers = itertools.count()


@dataclass
class Postgres:
    port: int
    user: str = "benchhub"
    password: str = "postgres-test-password"

    def url(self, database="postgres"):
        return f"postgresql://{self.user}:{quote(self.password, safe='')}@127.0.0.1:{self.port}/{database}"

    def new_database(self, name=None):
        """The URL of an empty one."""
        name = name or f"scratch_{next(database_numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def is_ready(self):
        try:
            psycopg.connect(self.url(), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def initialise(self, folder):
        (folder / "password").write_text(self.password)
        initdb = [program("initdb"), "-D", "data", "-U", self.user, "--pwfile=password", "--no-sync"]
        options = ["-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
        subprocess.run([*initdb, *options], check=True, capture_output=True, cwd=folder, **unprivileged())

    @contextmanager
    def serving(self, folder, log=None):
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        with running(command, log or folder / "log", signal.SIGINT, cwd=folder, **unprivileged()) as process:
            eventually(self.is_ready, "PostgreSQL")
            yield process


@contextmanager
def postgres_server(**account):
    server = Postgres(free_port(), **account)
    with server_folder() as folder:
        server.initialise(folder)
        with server.serving(folder):
            yield server


@contextmanager
def redis_server(port=None):
    """Yields its URL."""
    port = port or free_port()
    with server_folder() as folder:
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with running(command, folder / "log", cwd=folder):
            eventually(lambda: accepts_connections(port), "Redis")
            yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def tls_redis_server(password):
    """Yields its port. Its certificate is for "localhost"."""
    port = free_port()
    with server_folder() as folder:
        (folder / "server.pem").write_text(identity("localhost").certificate)
        (folder / "server.key").write_text(identity("localhost").key)
        command = [
            program("redis-server"), "--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port),
            "--tls-cert-file", "server.pem", "--tls-key-file", "server.key", "--tls-auth-clients", "no",
            "--requirepass", password, "--save", "",
        ]  # fmt: skip
        with running(command, folder / "log", cwd=folder):
            eventually(lambda: accepts_connections(port), "Redis")
            yield port
