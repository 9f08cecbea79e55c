import pytest
from playwright.sync_api import expect

from tests.browser.charts import drag, drawn
from tests.recordings.reading import LOG, sample

ODD = "<b>heat</b>"


def waiting_s(chart):
    (line,) = (line for line in chart["lines"] if "row lock" in line["label"].lower())
    return [point["x"] for point in line["data"] if point["y"] == 4]


@pytest.mark.slow
def test_a_real_lock_is_named_and_drawn_and_its_telemetry_can_be_moved(page, site_api):
    metrics = f"t_s,{ODD}\n" + "".join(f"{t},{90 if 20 < t <= 25 else 40 + t % 2}\n" for t in range(1, 41))
    files = {"run.txt": LOG, "status.txt": sample("mysqladmin"), "metrics.csv": metrics}
    sent = [("file", (name, text)) for name, text in files.items()]
    (run,) = site_api.post("uploads/", params={"experiment": "causes", "wait": 60}, files=sent).json()["runs"]
    (cause, *_) = run["findings"][0]["causes"]
    assert cause["cause"] == "lock-wait"

    page.goto(run["url"])
    expect(page.locator("#leading-cause")).to_contain_text("Caused by a held lock.")
    expect(page.locator("#findings")).to_be_hidden()
    for sentence in (*cause["evidence"], *cause["advice"]):
        expect(page.locator("#causes")).to_contain_text(sentence)
    assert drawn(page.locator("#causes canvas").first)["shaded"] == [["stall", 20, 25]]
    page.get_by_role("heading", name="Telemetry").click()
    sessions = page.locator("#telemetry .metric-panel", has=page.get_by_role("heading", name="Sessions"))
    before_s = waiting_s(drawn(sessions.locator("canvas")))
    assert 19.5 < min(before_s) < max(before_s) < 25.5

    drag(page, page.locator("#time-charts canvas").first, 19.5, 25.5)
    page.get_by_role("link", name="Why, from").click()
    expect(page.locator("#causes summary").first).to_contain_text("below the steady time around it")
    expect(page.locator("#causes .cause").first).to_contain_text(cause["title"])
    page.goto(run["url"])

    page.locator("#causes .more > summary").click()
    page.get_by_role("heading", name="Findings").click()
    page.locator("#causes").get_by_role("button", name=ODD).click()
    assert drawn(page.locator("#telemetry .metric-panel", has_text=ODD).locator("canvas"))["x"] == [0, 40]
    page.locator("#findings [data-zoom]").first.click()
    drawn(sessions.locator("canvas"), lambda chart: chart["x"] == [10, 35])

    clock = page.locator("[data-clock='status.txt']")
    clock.get_by_label("Offset").fill(str(float(clock.get_by_label("Offset").input_value()) - 9))
    clock.get_by_role("button", name="Apply").click()
    expect(page.locator("#clocks")).to_contain_text("Placed by you")
    expect(page.locator("#findings")).to_contain_text("none found")
    expect(page.locator("#telemetry").get_by_role("heading", name=ODD)).to_be_visible()
    assert max(waiting_s(drawn(sessions.locator("canvas")))) < 17
    clock.get_by_role("button", name="Reset").click()
    expect(page.locator("#findings")).to_contain_text(cause["title"])
