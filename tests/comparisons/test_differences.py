import pytest

from apps.comparisons.differences import differences, settings_behind
from apps.comparisons.differences.layout import parts_of
from apps.comparisons.study.study import Study
from apps.formats.configuration import tuning
from apps.formats.configuration.effective import respelled
from apps.formats.configuration.values import meaning, shortened
from apps.formats.disclosure.audience import Audience
from apps.runs.models import Experiment
from tests.support.logs import rates, sysbench_log

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize(
    ("name", "one", "other", "same"),
    [
        ("innodb_buffer_pool_size", "1G", "1073741824", True),
        ("innodb_buffer_pool_size", "1024m", "1GB", True),
        ("innodb_buffer_pool_size", "1G", "1000000000", False),
        ("innodb_doublewrite", "ON", "1", True),
        ("innodb_max_dirty_pages_pct", "75", "75.000000", True),
        ("innodb_flush_method", "o_direct", "O_DIRECT", True),
        ("shared_buffers", "16384", "128MB", True),
        ("checkpoint_timeout", "5min", "300", True),
        ("server_version", "15.1", "15.10", False),
        ("datadir", "/Data", "/data", False),
    ],
)
def test_spellings_of_one_value_are_equal(name, one, other, same):
    assert (meaning(name, one) == meaning(name, other)) == same


def add_variant(api, variant, settings, label, release="1.0.20", option="--rand-type=uniform"):
    log = sysbench_log(rates(100), command=f"sysbench oltp_x {option} run").replace("1.0.20", release)
    files = {"run.txt": log} | ({"my.cnf": f"[mysqld]\n{settings}\n"} if settings else {})
    api.add_runs(files, variant=variant, label=[label, f"repeat={variant}"])


def test_configuration_versions_options_and_labels_are_compared(api):
    add_variant(api, "a", "innodb_buffer_pool_size=1G\nsync_binlog=1", "disk=ssd")
    add_variant(
        api, "b", "innodb-buffer-pool-size=1073741824\nport=1", "disk=san", "1.0.18", "--rand-type=pareto"
    )
    assert [
        list(one.values())[:4] for one in api.get("experiments/study/differences/").json()["differences"]
    ] == [
        ["version", "sysbench version", ["1.0.20"], ["1.0.18"]],
        ["configuration", "sync_binlog", ["1"], []],
        ["option", "rand-type", ["uniform"], ["pareto"]],
        ["label", "disk", ["ssd"], ["san"]],
        ["configuration", "port", [], ["1"]],
    ]


def test_a_missing_configuration_is_said_and_not_listed_as_differences(api):
    add_variant(api, "a", "sync_binlog=1", "disk=ssd")
    assert api.get("experiments/study/differences/").json()["detail"] == "Differences need two variants."
    add_variant(api, "b", "", "disk=ssd")
    reply = api.get("experiments/study/differences/").json()
    assert (reply["differences"], "No configuration came with “b”" in reply["notes"][0]) == ([], True)
    assert api.get("experiments/study/differences/", contender="c").status_code == 400


def dump(version, **variables):
    every = {"version": version, **{f"filler_{number}": 1 for number in range(200)}, **variables}
    return "Variable_name\tValue\n" + "".join(f"{name}\t{value}\n" for name, value in every.items())


def study_of(api, configurations, pattern="{variant}/run.txt", audience=Audience.VIEWER, **query):
    """`configurations` has a dump or the lines of a my.cnf for each folder."""
    files = {}
    for number, (folder, text) in enumerate(configurations.items()):
        files[f"{folder}/run.txt"] = sysbench_log(rates(100 + number, 5))
        is_dump = text.startswith("Variable_name")
        files |= {f"{folder}/variables.txt": text} if is_dump else {f"{folder}/my.cnf": f"[mysqld]\n{text}\n"}
    api.add_runs(files, pattern=pattern)
    return Study(Experiment.objects.get(), {"baseline": "a", "contender": "b", **query}, audience)


def behind(study, reason, one="a", other="b"):
    sides = ([run for run in study.current if run.variant == name] for name in (one, other))
    return settings_behind(study, *sides, reason)


def values(setting):
    return {value.text: value.variants for value in setting.values}


def test_known_settings_lead_and_the_rest_is_grouped(api):
    shared = {"log_bin": "OFF", "innodb_log_files_in_group": 2}
    old = dump(
        "5.7.44",
        **shared,
        **{"server_id": 1, "sync_binlog": 0, "back_log": 80, "query_cache_type": "ON", "old_thing": 1},
        **{"innodb_log_file_size": 2**30, "tx_isolation": "READ-COMMITTED", "innodb_io_capacity": 200},
        optimizer_switch="mrr=on,index_merge=on",
    )
    new = dump(
        "8.4.0",
        **shared,
        **{"server_id": 2, "sync_binlog": 1, "back_log": 90, "innodb_redo_log_capacity": 2**32},
        **{
            "innodb_log_file_size": 2**30,
            "transaction_isolation": "READ-COMMITTED",
            "innodb_io_capacity": 900,
        },
        optimizer_switch="mrr=off,index_merge=on,hash_join=on",
    )
    study = study_of(api, {"a": old, "b": new})
    assert [(one.name, one.group) for one in differences(study).settings] == [
        ("version", "main"),
        ("redo log size", "main"),
        ("innodb_io_capacity", "main"),
        ("query_cache_type", "main"),
        ("optimizer_switch.mrr", "main"),
        ("back_log", "other"),
        ("sync_binlog", "no-effect"),
        ("innodb_redo_log_capacity", "one-version"),
        ("old_thing", "one-version"),
        ("server_id", "identity"),
    ]
    first, second, *_ = differences(study, ["contention", "unheard-of", "stalls"]).settings
    assert (first.name, first.reasons) == ("query_cache_type", ["contention"])
    assert (second.name, second.reasons) == ("redo log size", ["stalls"])
    assert behind(study, "stalls") == [("redo log size", "2G", "4G"), ("innodb_io_capacity", "200", "900")]
    assert behind(study, "slower-storage") == behind(study, "stalls", "a", "a") == []
    summary = api.client.get("/api/v1/experiments/study/export/summary.md").getvalue().decode()
    assert ("| 2G | 4G |" in summary, "identities and paths (1)" in summary) == (True, True)


def test_what_an_option_file_leaves_out_differs_only_from_another_option_file(api):
    study = study_of(
        api,
        {
            "a": "skip-log-bin\nstorage=Zq9hunter2",
            "b": "log-bin=/logs/bin\nsync_binlog=1\ninnodb_doublewrite=0\nstorage=Zq9hunter3",
            "c": dump("8.4.0", log_bin="ON", innodb_buffer_pool_size=2**30),
        },
    )
    assert behind(study, "io-per-transaction") == [
        ("log_bin", "OFF", "ON"),
        ("innodb_doublewrite", "not set", "0"),
    ]
    assert behind(study, "io-per-transaction", "a", "c") == [("log_bin", "OFF", "ON")]
    assert behind(study, "slower-storage") == [("storage", "hidden A", "hidden B")]


def test_only_like_cells_are_compared(api):
    sizes = {"a": (2, 12, 32), "b": (2, 12), "c": (12, 32)}
    study = study_of(
        api,
        {
            f"{variant}/{size}G": f"innodb_buffer_pool_size={size}G\n"
            f"innodb_doublewrite={int(variant == 'c')}\n"
            f"innodb_buffer_pool_instances={1 if (variant, size) == ('b', 2) else 8}"
            for variant, own in sizes.items()
            for size in own
        },
        "{variant}/{pool}/run.txt",
    )
    found = differences(study, ["io-per-transaction"])
    assert [(one.name, one.where, values(one), one.reasons) for one in found.settings] == [
        ("innodb_doublewrite", "", {"0": ["a", "b"], "1": ["c"]}, []),
        ("innodb_buffer_pool_instances", "pool=2G", {"8": ["a"], "1": ["b"]}, []),
    ]
    assert [(one.name, one.where) for one in found.differences] == [
        ("innodb_buffer_pool_instances", "pool=2G")
    ]
    assert [span.text for span in parts_of(found)[0].rows[1].spans] == ["8", "1", "not compared"]
    assert behind(study, "contention") == [("innodb_buffer_pool_instances", "8", "1 (at pool=2G)")]
    small, _, large = (
        [run] for run in sorted(study.current[:3], key=lambda run: int(run.labels["pool"][:-1]))
    )
    assert settings_behind(study, small, large, "io-per-transaction") == [
        ("innodb_buffer_pool_size", "2G", "32G")
    ]


def test_many_variants_are_listed_by_value(api):
    names = ["a", "b", *(f"v{number}" for number in range(12))]
    study = study_of(api, {name: f"sync_binlog={int(name in ('b', 'v7'))}" for name in names})
    [part] = parts_of(differences(study))
    assert not part.has_columns
    assert [(span.text, span.who) for span in part.rows[0].spans] == [
        ("0", "the other 12 variants"),
        ("1", "b, v7"),
    ]


@pytest.mark.parametrize(
    ("variables", "size"),
    [
        ({"innodb_log_file_size": "1G"}, "1G"),
        (
            {
                "innodb_redo_log_capacity": "100M",
                "innodb_log_file_size": "48M",
                "innodb_log_files_in_group": "2",
            },
            "100M",
        ),
        (
            {
                "innodb_redo_log_capacity": "100M",
                "innodb_log_file_size": "1G",
                "innodb_log_files_in_group": "3",
            },
            "3G",
        ),
    ],
)
def test_the_redo_log_is_sized_as_its_version_does_it(variables, size):
    settings = {"version": "1", **{f"filler_{number}": "1" for number in range(200)}, **variables}
    assert shortened(tuning.REDO_SIZE, respelled(settings)[tuning.REDO_SIZE]) == size


def test_every_setting_behind_a_reason_has_a_topic():
    assert [
        name for names in tuning._SETTINGS_BY_REASON.values() for name in names if not tuning.topic_of(name)
    ] == []
