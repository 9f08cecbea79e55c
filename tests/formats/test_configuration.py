import pytest

from tests.formats.uploads import read_files, sysbench_log

LOG = sysbench_log()
CNF = "[mysqld]\ninnodb_buffer_pool_size=1G\n"
DUMP = {"innodb_io_capacity": "200", "init_file": "", "max_connections": "151"}


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        (
            "my.cnf",
            "# tuned\n[client]\npassword = abc\n[mysqld]\nloose-innodb-io-capacity = 200 # SSD\n"
            "skip-log-bin\n"
            'sql_mode=""\nport=1\nport=2\n!includedir /etc/mysql\n',
            {
                "client.password": "***",
                "innodb_io_capacity": "200",
                "skip_log_bin": "ON",
                "sql_mode": "",
                "port": "2",
            },
        ),
        (
            "postgresql.conf",
            "shared_buffers = 8GB\t# min 128kB\n#fsync = on\nlog_line_prefix = '%m # '\nwork_mem 4MB\n",
            {"shared_buffers": "8GB", "log_line_prefix": "%m # ", "work_mem": "4MB"},
        ),
        (
            "vars.txt",
            "Variable_name\tValue\ninnodb_io_capacity\t200\ninit_file\t\nmax_connections\t151\n",
            DUMP,
        ),
        ("vars.txt", "innodb_io_capacity\t200\ninit_file\t\nmax_connections\t151\n", DUMP),
        (
            "vars.txt",
            "Variable_name   Value\ninnodb_io_capacity  200\ninit_file\nmax_connections 151\n",
            DUMP,
        ),
        ("vars.csv", "Variable_name,Value\ninnodb_io_capacity,200\ninit_file,\nmax_connections,151\n", DUMP),
        (
            "vars.txt",
            "mysql> show variables;\n+---+---+\n| Variable_name | Value |\n"
            "+---+---+\n| innodb_io_capacity | 200 |\n"
            "| init_file |  |\n| max_connections | 151 |\n+---+---+\n3 rows in set (0.00 sec)\n",
            DUMP,
        ),
        ("vars.txt", "*** 1. row ***\nVariable_name: port\n        Value: 3306\n", {"port": "3306"}),
        (
            "show_all.txt",
            "  name | setting | description\n----+----+----\n shared_buffers | 128MB | Sets it.\n(1 row)\n",
            {"shared_buffers": "128MB"},
        ),
        ("settings.csv", "name,setting,unit\nshared_buffers,16384,8kB\n", {"shared_buffers": "131072kB"}),
    ],
)
def test_settings_are_read(name, text, settings):
    reading = read_files({name: text, "x_8.txt": LOG})
    assert reading.configurations == {name: settings}
    assert [run.configuration_paths for run in reading.runs] == [(name,)]
    assert reading.problems == ()


def test_a_configuration_applies_beside_and_below_with_the_nearest_last():
    runs = read_files({"a/my.cnf": CNF, "my.cnf": CNF, "a/deep/x.txt": LOG, "ab/x.txt": LOG}).runs
    assert [run.configuration_paths for run in runs] == [("my.cnf", "a/my.cnf"), ("my.cnf",)]


def test_a_configuration_named_after_some_files_is_theirs_alone():
    files = {
        "ndb.cnf": CNF,
        "my-ndb_tuned.cnf": CNF,
        "ndb_8.txt": LOG,
        "ndb_tuned_8.txt": LOG,
        "galera_8.txt": LOG,
    }
    assert [run.configuration_paths for run in read_files(files).runs] == [
        ("ndb.cnf",),
        ("my-ndb_tuned.cnf",),
        (),
    ]


def test_a_configuration_without_runs_is_reported():
    [problem] = read_files({"my.cnf": CNF}).problems
    assert problem.detail == "my.cnf is a configuration, but there is no run beside or below it."


def test_status_counters_are_not_settings():
    status = "Variable_name\tValue\nCom_select\t5\nInnodb_rows_read\t9\nUptime\t60\n"
    reading = read_files({"status.txt": status, "x_8.txt": LOG})
    assert (reading.configurations, len(reading.runs)) == ({}, 1)


def test_a_table_of_settings_and_results_is_a_table():
    reading = read_files({"t.tsv": "setting\ttps\ninnodb_doublewrite\t100\ninnodb_flush_neighbors\t120\n"})
    assert [run.throughput for run in reading.runs] == [100, 120]


@pytest.mark.parametrize("header", ["Variable_name   Value\n", ""])
def test_counters_lined_up_with_spaces_are_no_configuration(header):
    status = header + "Innodb_rows_read  5\nInnodb_data_reads  7\nUptime  60\n"
    assert read_files({"status.txt": status, "x_8.txt": LOG}).configurations == {}
