import pytest
from playwright.sync_api import expect

from tests.browser.confirming import agree, next_page
from tests.support.opsview import opsview_server
from tests.support.opsview_model import PASSWORD, USERNAME
from tests.support.programs import eventually


@pytest.fixture
def opsview(site_api):
    with opsview_server(["monitored-1", "monitored-2"]) as opsview:
        yield opsview
        for server in site_api.get("opsview-servers/").json()["results"]:
            site_api.delete(f"opsview-servers/{server['id']}/?force=true")


@pytest.mark.slow
def test_an_operator_connects_opsview_then_creates_extends_and_cancels_a_window(page, opsview):
    page.goto("/downtime/opsview/")
    for label, value in {
        "Name": "lab",
        "URL": opsview.url,
        "Username": USERNAME,
        "Password": PASSWORD,
    }.items():
        page.get_by_role("textbox", name=label, exact=True).fill(value)
    page.get_by_role("button", name="Add the server").click()
    expect(page.get_by_role("heading", name="lab connected")).to_be_visible()
    assert PASSWORD not in page.content()
    page.get_by_role("button", name="Import hosts").click()
    expect(page.get_by_text("2 hosts added")).to_be_visible()

    page.goto("/downtime/")
    page.get_by_role("button", name="New window").press("Enter")
    page.keyboard.type("<b>Kernel</b> upgrade")
    page.get_by_label("monitored-2", exact=True).check()
    page.get_by_label("Duration").fill("10s")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("at least a minute")
    page.get_by_label("Duration").fill("1h")
    page.keyboard.press("Enter")

    row = page.get_by_role("row").filter(has_text="<b>Kernel</b> upgrade")
    expect(row).to_contain_text("active")
    (booked,) = opsview.ours("monitored-2")
    with next_page(page):
        row.get_by_role("button", name="Extend").click()
    eventually(
        lambda: [row.end for row in opsview.ours("monitored-2")] == [booked.end + 3600], "the extension"
    )
    row.get_by_role("button", name="Cancel").click()
    agree(page, "1 downtime in the Opsview server lab, on monitored-2")
    expect(row).to_contain_text("cancelled")
    assert opsview.holds_nothing_of_ours("monitored-2")

    page.goto("/downtime/opsview/")
    page.get_by_text("Change or remove lab").click()
    page.get_by_role("button", name="Remove this server").click()
    agree(page, "2 hosts tagged lab: monitored-1 and monitored-2")
    expect(page.get_by_text("Add yours below")).to_be_visible()


def test_a_repeating_window_is_planned_in_local_time_at_phone_width(page, site_api):
    host = "a-host-with-a-rather-long-name.lab.example.com"
    site_api.post("hosts/", json={"name": host}).raise_for_status()
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"/downtime/?host={host}&zone=Asia/Tokyo&from=2090-01-01")
    page.get_by_role("button", name="New window").click()
    page.get_by_label("Why").fill("Base backup")
    page.get_by_label("Start").fill("2090-01-02T22:00")
    page.get_by_role("combobox", name="Repeat").select_option("weekly")
    page.get_by_role("button", name="Create the window").click()

    expect(page.get_by_text("Every Monday at 22:00 Asia/Tokyo for 2 h")).to_be_visible()
    (window,) = site_api.get("downtimes/", params={"host": host}).json()["results"]
    assert window["start"] == "2090-01-02T13:00:00Z"
    assert page.locator("main").evaluate("main => main.scrollWidth <= innerWidth")
    page.locator("#timeline rect").click()
    expect(page.locator("tr:target")).to_contain_text("Base backup")
    page.get_by_role("button", name="Stop repeating").click()
    agree(page, "1 window already planned, from 2090-01-02 13:00 UTC")
    expect(page.locator("#past")).to_contain_text("Base backup")
