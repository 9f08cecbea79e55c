from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.charts import drawn, values
from tests.comparisons.test_explanation import run


def test_a_reason_leads_to_its_evidence_and_both_sides_are_charted(page, site_api):
    files = {}
    for threads in (16, 32):
        files |= run(f"fast/{threads}", 1600, threads) | run(
            f"slow/{threads}", 800, threads, write_ms=threads / 2
        )
    query = {"experiment": "why", "pattern": "{variant}/{concurrency}/run.txt", "wait": 60}
    site_api.post(
        "uploads/", params=query, files=[("file", pair) for pair in files.items()]
    ).raise_for_status()

    page.goto("/experiments/why/?baseline=fast")
    expect(page.locator("#verdict-reason")).to_contain_text("because of slower storage")
    page.locator("#why-evidence").get_by_label("Cell").select_option("16 threads")
    page.locator("#why").get_by_role("button", name="Show", exact=True).click()
    expect(page.locator("#why-metrics")).to_contain_text("16\N{MULTIPLICATION SIGN}")
    canvas = page.locator("#why-chart canvas")
    slow, fast = drawn(canvas)["lines"]
    assert slow["label"].startswith("slow")
    assert min(values(slow)) > 10 * max(values(fast))

    page.locator("#why-chart select").select_option("cpu.busy_pct")
    drawn(canvas, lambda chart: "%" in chart["axes"])
    page.locator("#why-metrics").get_by_role("button", name="Mean write latency").click()
    drawn(canvas, lambda chart: "ms" in chart["axes"])
    assert_accessible(page)
