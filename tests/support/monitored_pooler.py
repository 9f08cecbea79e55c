"""A real PgBouncer before a monitored PostgreSQL."""

from contextlib import contextmanager

from tests.support.monitored import Monitored
from tests.support.monitored_databases import PASSWORD
from tests.support.programs import accepts_connections, free_port, program, server_folder

POOL_MODES = ("session", "transaction", "statement")


class Pgbouncer(Monitored):
    """Has a database named after each pool mode. A pool has one connection, so its clients must share it."""

    def __init__(self, folder, postgresql, user):
        super().__init__(folder, free_port())
        self.user = user
        place = f"host=127.0.0.1 port={postgresql.port} dbname=postgres pool_size=1 client_encoding=LATIN1"
        lines = [
            "[databases]", *(f"{mode} = {place} pool_mode={mode}" for mode in POOL_MODES),
            "[pgbouncer]", "listen_addr = 127.0.0.1", f"listen_port = {self.port}", "unix_socket_dir =",
            "auth_type = scram-sha-256", "auth_file = users.txt",
            "server_reset_query =",  # or session mode would hide what a client leaves
        ]  # fmt: skip
        self.write_private("pgbouncer.ini", "\n".join(lines) + "\n")
        self.write_private("users.txt", f'"{user}" "{PASSWORD}"\n')

    def command(self):
        return [program("pgbouncer"), "pgbouncer.ini"]

    def is_ready(self):
        return accepts_connections(self.port)

    def url(self, mode, password=PASSWORD):
        return f"postgresql://{self.user}:{password}@127.0.0.1:{self.port}/{mode}"


@contextmanager
def pgbouncer_server(postgresql, user):
    with server_folder() as folder, Pgbouncer(folder, postgresql, user).started() as server:
        yield server
