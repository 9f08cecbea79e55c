"""Through the real workers and beat."""

import pytest
from playwright.sync_api import expect

from tests.support.inboxes import webhook
from tests.support.programs import eventually, free_port


@pytest.mark.slow
def test_a_rule_made_on_the_page_fires_for_a_dead_source_and_clears(page, site, site_api):
    site_api.post("hosts/", json={"name": "gone"})
    source = {"host": "gone", "url": f"postgresql://monitor@127.0.0.1:{free_port()}/db", "interval_s": 1}
    source_id = site_api.post("sources/", json=source).json()["id"]
    with webhook() as hook:
        page.goto("/alerts/")
        page.get_by_text("Add a channel").click()
        page.locator("#new-channel [name=name]").fill("on-call")
        page.get_by_label("Apprise URL").fill(f"json://{hook.address}/")
        page.get_by_role("button", name="Add the channel").click()
        expect(page.get_by_role("rowheader", name="on-call")).to_be_visible()

        form = page.locator("#new-unreachable")
        form.locator("summary").click()
        form.get_by_label("Name", exact=True).fill("Down")
        form.get_by_label("For (seconds)").fill("0")
        form.locator("[name=host]").select_option("gone")
        form.get_by_role("button", name="Add the rule").click()
        expect(page.get_by_role("rowheader", name="Down", exact=True)).to_be_visible()
        eventually(lambda: hook.received, "the alarm")
        expect(page.locator("#summary")).to_have_text("1 alert is firing.")
        assert f"{site.url}/hosts/gone/" in hook.received[0]["message"]

        site_api.delete(f"sources/{source_id}/")
        eventually(lambda: len(hook.received) > 1, "the all-clear")
    assert [title.split()[0] for title in hook.titles()] == ["[firing]", "[cleared]"]
