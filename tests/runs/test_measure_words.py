from apps.runs.templatetags.tools import in_words


def test_a_measure_says_its_unit_once():
    units = {
        "errors": "count",
        "errors_per_s": "1/s",
        "lag_avg_ms": "ms",
        "qps": "qps",
        "read_mib_per_s": "MiB/s",
    }
    rows = in_words({name: {"value": 2, "unit": unit} for name, unit in units.items()})
    assert [f"{title}: {value}{ending}" for title, value, ending in rows] == [
        "Errors: 2",
        "Errors per second: 2",
        "Lag avg: 2 ms",
        "QPS: 2",
        "Read: 2 MiB/s",
    ]
