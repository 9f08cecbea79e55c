"""Each deletion says what it takes as things are at the click, and then takes it."""

import pytest
from playwright.sync_api import expect

from tests.browser.confirming import agree, asked
from tests.support.logs import rates, sysbench_log
from tests.support.programs import free_port

pytestmark = pytest.mark.slow


def add(site_api, path, **body):
    return site_api.post(path, json=body).raise_for_status().json()


def press(page, row, button):
    page.get_by_role("row").filter(has_text=row).get_by_role("button", name=button).click()


def test_a_source_and_then_its_host_with_what_was_added_since_the_page_was_loaded(page, site_api):
    add(site_api, "hosts/", name="leaving")
    url = f"mysql://me@127.0.0.1:{free_port()}"
    page.goto(f"/sources/{add(site_api, 'sources/', host='leaving', url=url, interval_s=600)['id']}/")
    page.get_by_text("Change or remove the source").click()
    page.get_by_role("button", name="Remove the source").click()
    agree(page, url, "The host leaving, which will have no source")
    expect(page.get_by_text("Nothing reads this host yet")).to_be_visible()

    rule = add(site_api, "alert-rules/", name="<b>Down</b>", kind="unreachable", host="leaving")
    weekly = {"start": "2099-02-01T22:00", "time_zone": "UTC", "repeat": "weekly"}
    window = add(site_api, "downtimes/", hosts=["leaving"], comment="Vacuum", **weekly)
    page.get_by_text("Rename, tag or remove").click()
    page.get_by_role("button", name="Remove the host").click()
    goes, stays = asked(page).get_by_role("list").all()
    expect(goes).to_contain_text("The alert rule “<b>Down</b>”")
    expect(goes).to_contain_text("the weekly downtime “Vacuum”, which makes no more windows")
    expect(stays).to_contain_text("1 window in force or planned")
    agree(page)
    assert site_api.get(f"alert-rules/{rule['id']}/").status_code == 404
    site_api.delete(f"downtime-recurrences/{window['recurrence']}/")


def test_a_channel_once_its_rule_has_gone(page, site_api):
    add(site_api, "alert-channels/", name="spare-hook", url=f"json://127.0.0.1:{free_port()}/")
    add(site_api, "alert-rules/", name="Spare", kind="stall", experiment="none-such", channel="spare-hook")
    page.goto("/alerts/")
    channel = page.locator("#channels tr", has_text="spare-hook")
    channel.get_by_role("button", name="Delete").click()
    expect(channel.get_by_role("alert")).to_contain_text("The rule “Spare” sends to this channel alone")
    page.locator("#rules tr", has_text="Spare").get_by_role("button", name="Delete").click()
    agree(page, "The channel spare-hook")
    channel.get_by_role("button", name="Delete").click()
    agree(page, "with its stored URL")
    expect(page.locator("main")).not_to_contain_text("spare-hook")


def test_a_token_and_a_user(page, site_api):
    add(site_api, "tokens/", name="leaked", role="viewer")
    add(site_api, "users/", username="leaver", password="a long enough phrase", role="viewer")
    page.goto("/tokens/")
    press(page, "leaked", "Revoke")
    agree(page, "never used")
    expect(page.get_by_role("row").filter(has_text="leaked")).to_contain_text("revoked")
    page.goto("/users/")
    press(page, "leaver", "Delete")
    agree(page, "The account leaver")
    expect(page.get_by_role("rowheader", name="leaver")).to_have_count(0)


def test_a_note_a_view_and_a_share_link(page, site_api):
    site_api.post("uploads/", params={"experiment": "annotated", "wait": 60}, content=sysbench_log(rates(77)))
    add(site_api, "notes/", experiment="annotated", text="Cold cache.")
    add(site_api, "views/", experiment="annotated", name="Bars", query="chart=bars")
    add(site_api, "shares/", experiment="annotated", name="vendor")
    page.goto("/experiments/annotated/")
    page.get_by_role("button", name="Delete the view").click()
    agree(page, "The view “Bars”")
    page.locator(".note summary").click()
    page.get_by_role("button", name="Delete the note").click()
    agree(page, "“Cold cache.”")
    page.get_by_role("link", name="Share", exact=True).click()
    press(page, "vendor", "Revoke")
    agree(page, "Revoke the link for “vendor”")
    expect(page.locator(".note, #views a")).to_have_count(0)
    expect(page.locator("#sharing")).to_contain_text("revoked")


def test_an_expiry_rule_is_added_and_removed(page, site_api):
    add(site_api, "experiments/", slug="expiring")
    page.goto("/experiments/expiring/history/")
    page.get_by_label("Runs with").fill("pr=*")
    page.get_by_role("button", name="Add the rule").click()
    agree(page, "pr=*")
    page.get_by_role("button", name="Remove the rule").click()
    agree(page, "pr=*")
    expect(page.get_by_text("Every run is kept")).to_be_visible()
