import pytest

from apps.collectors.mysql.status import checkpoint_age_bytes, status_reading
from apps.collectors.mysql.storage import TableSize, largest_sizes, storage_metrics, tablespace_metrics

UTILISATION = "mysql.storage.innodb_tablespace_utilization_perc"
# Matt Reid, "MySQL Analytics", 2011.
PUBLISHED = {
    "total_size_gb": 26.275011910126,
    "data_size_gb": 23.280120743439,
    "index_size_gb": 2.994891166687,
    "perc_data": 88.6018,
    "perc_index": 11.3982,
    "innodb_total_size_gb": 6.751220703125,
    "innodb_data_size_gb": 5.2576751708984,
    "innodb_index_size_gb": 1.4935455322266,
    "myisam_total_size_gb": 19.523791207001,
    "myisam_data_size_gb": 18.02244557254,
    "myisam_index_size_gb": 1.5013456344604,
    "innodb_perc_data": 77.8774,
    "innodb_perc_index": 22.1226,
    "myisam_perc_data": 92.3102,
    "myisam_perc_index": 7.6898,
    "innodb_perc_total_data": 22.5844,
    "innodb_perc_total_index": 49.8698,
    "myisam_perc_total_data": 77.4156,
    "myisam_perc_total_index": 50.1302,
    "innodb_tablespace_utilization_perc": 100,
}


def innodb(name, used, free, *tablespaces):
    return TableSize("shop", name, "InnoDB", used, 0, free, tablespaces)


def test_the_published_sample_is_reproduced():
    tables = [
        TableSize(
            "shop",
            engine,
            engine,
            *(round(PUBLISHED[f"{engine}_{part}_size_gb"] * 2**30) for part in ("data", "index")),
            0,
        )
        for engine in ("innodb", "myisam")
    ]
    assert storage_metrics(tables) | tablespace_metrics(tables) == {
        f"mysql.storage.{figure}": pytest.approx(value, abs=5e-5 if "perc" in figure else 1e-9)
        for figure, value in PUBLISHED.items()
    }


def test_free_space_counts_once_for_each_tablespace():
    tables = [innodb("a", 100, 500, "shared"), innodb("b", 200, 500, "shared"), innodb("c", 700, 500, None)]
    assert tablespace_metrics(tables) == {
        UTILISATION: 50,
        "mysql.tablespace.used_bytes:shared": 300,
        "mysql.tablespace.free_bytes:shared": 500,
        "mysql.tablespace.used_bytes:shop.c": 700,
        "mysql.tablespace.free_bytes:shop.c": 500,
    }


def test_partitions_do_not_multiply_shared_free_space():
    tables = [innodb("a", 100, 600, "shared"), innodb("b", 100, 1200, "shared", "shared")]
    assert tablespace_metrics(tables)[UTILISATION] == 25


@pytest.mark.parametrize("tablespaces", [(), ("shared", "shared"), ("shared", None)])
def test_free_space_that_cannot_be_placed_gives_no_figure(tablespaces):
    assert tablespace_metrics([innodb("a", 100, 500, *tablespaces)]) is None


def test_a_share_of_nothing_is_absent():
    figures = storage_metrics([TableSize("shop", "log", "CSV", 0, 0, 0)])
    assert figures["mysql.storage.csv_total_size_gb"] == 0
    assert [name for name in figures if "perc" in name] == []


def test_only_the_largest_tables_are_named_but_all_are_counted():
    sizes = largest_sizes([innodb(f"t{size}", size, 0) for size in range(100)])
    assert sorted(size for name, size in sizes.items() if name.startswith("mysql.table.total")) == [
        *range(80, 100)
    ]
    assert (sizes["mysql.tables"], sizes["mysql.schema.total_bytes:shop"]) == (100, 4950)


def test_a_query_quoted_in_the_engine_status_is_not_taken_for_the_log():
    text = "SELECT '\nLog sequence number 1\n'\nLOG\nLog sequence number 900\nLast checkpoint at  650\n"
    assert checkpoint_age_bytes(text) == 250


def test_a_gauge_that_underflowed_is_left_out():
    reading = status_reading({"uptime": 9, "innodb_row_lock_current_waits": 2**64 - 1})
    assert reading.gauges == {"mysql.uptime_s": 9}
