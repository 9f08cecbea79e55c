import time
from datetime import UTC, datetime, timedelta

from tests.browser.charts import drawn
from tests.support.logs import rates, sysbench_log
from tests.support.programs import eventually

SHADED = """canvas =>
  Object.values(Chart.getChart(canvas)?.config.options.plugins.annotation?.annotations ?? {})
  .filter(span => span.label.content === "downtime").map(span => [span.xMin, span.xMax])"""


def test_a_window_is_shaded_on_its_hosts_charts_and_on_runs_made_there(page, site_api):
    site_api.post("hosts/", json={"name": "shaded"})
    samples = [{"t": time.time() - ago, "metrics": {"load.1m": 1}} for ago in range(300, 0, -10)]
    assert site_api.post("hosts/shaded/samples/", json={"interval_s": 10, "samples": samples}).is_success
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=100)
    window = {"hosts": ["shaded"], "comment": "soak", "start": start.isoformat(), "duration": "10m"}
    start = datetime.fromisoformat(site_api.post("downtimes/", json=window).json()["start"])
    fields = {"host": "shaded", "started_at": (start - timedelta(seconds=20)).isoformat(), "wait": 60}
    run = site_api.post("uploads/", params=fields, content=sysbench_log(rates(77))).json()["runs"][0]

    page.goto(run["url"])
    assert drawn(page.locator("#charts canvas").first)["shaded"] == [["downtime", 20, 60]]
    page.goto("/hosts/shaded/")
    ((from_s, _),) = eventually(lambda: page.locator("canvas").first.evaluate(SHADED), "the shading")
    assert from_s == start.timestamp()
