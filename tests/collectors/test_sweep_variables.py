"""Here, since this package's servers are running anyway."""

import pytest

from apps.client.sweeping.databases import DatabaseError
from apps.client.sweeping.templates import AxisValue
from apps.client.sweeping.variables import NotRestored, ServerVariables


def values(**texts):
    return {name: AxisValue(text, text) for name, text in texts.items()}


def ready(url, path, *names):
    variables = ServerVariables([f"{url}?timeout_s=60"], path)
    variables.read_originals(names)
    return variables


@pytest.fixture
def path(tmp_path):
    return tmp_path / "variables.json"


@pytest.fixture(scope="module")
def mariadb_url(mariadb):
    return mariadb.add_account("sweeper", "SUPER")


@pytest.fixture(scope="module")
def postgresql_url(postgresql):
    return postgresql.add_account("sweeper", "SUPERUSER")


def test_mysql_variables_of_every_type_come_back_even_for_a_later_sweep(mariadb, mariadb_url, path):
    wanted = values(sync_binlog="100", long_query_time="0.5", sql_warnings="on", init_slave="a'b\\c")
    query = f"SELECT {', '.join(f'@@GLOBAL.{name}' for name in [*wanted, 'optimizer_switch'])}"
    before, variables = mariadb.sql(query), ready(mariadb_url, path, *wanted, "optimizer_switch")
    variables.apply(wanted | values(optimizer_switch="index_merge=off"))
    variables.apply(values(optimizer_switch="semijoin=off"))
    ((*changed, switch),) = mariadb.sql(query)
    assert changed == [100, 0.5, 1, "a'b\\c"]
    assert {"index_merge=on", "semijoin=off"} <= set(switch.split(","))
    ready(mariadb_url, path).restore(print)
    assert (mariadb.sql(query), path.exists()) == (before, False)


def test_a_value_that_mysql_would_bend_stops_the_sweep(mariadb, mariadb_url, path):
    before = mariadb.sql("SELECT @@GLOBAL.max_allowed_packet")
    variables = ready(mariadb_url, path, "max_allowed_packet")
    with pytest.raises(DatabaseError, match="could not be set to 5000"):
        variables.apply(values(max_allowed_packet="5000"))  # not a multiple of 1,024
    variables.restore(print)
    assert mariadb.sql("SELECT @@GLOBAL.max_allowed_packet") == before


def test_what_cannot_be_put_back_is_told_and_remembered(mariadb, mariadb_url, path):
    mariadb.sql("SET GLOBAL sync_binlog = 0")
    variables = ready(mariadb_url, path, "sync_binlog")
    variables.apply(values(sync_binlog="9"))
    mariadb.sql("REVOKE SUPER ON *.* FROM sweeper")
    with pytest.raises(NotRestored, match="SET GLOBAL sync_binlog = 0;"):
        variables.restore(print)
    mariadb.sql("GRANT SUPER ON *.* TO sweeper")
    variables.restore(print)
    assert mariadb.sql("SELECT @@sync_binlog") == [(0,)]


def test_postgresql_is_left_with_the_file_that_it_had(postgresql, postgresql_url, path):
    postgresql.sql("ALTER SYSTEM SET search_path = '$user', public")
    own_file = postgresql.folder / "data/postgresql.auto.conf"
    before, variables = own_file.read_text(), ready(postgresql_url, path, "work_mem", "search_path")
    variables.apply(values(work_mem="9MB", search_path="a, b"))
    assert postgresql.sql("SELECT current_setting('work_mem'), current_setting('search_path')") == [
        ("9MB", "a, b")
    ]
    variables.restore(print)
    assert (own_file.read_text(), postgresql.sql("SHOW work_mem")) == (before, [("4MB",)])
    postgresql.sql("ALTER SYSTEM RESET search_path")


@pytest.mark.parametrize(
    ("name", "cause"), [("shared_buffers", "restart"), ("fsync", "command line"), ("nothing", "no such")]
)
def test_a_postgresql_setting_that_would_not_change_is_refused(postgresql_url, path, name, cause):
    with pytest.raises(DatabaseError, match=cause):
        ready(postgresql_url, path, name)
