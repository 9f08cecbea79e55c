"""The confirmation dialog, and the page that follows an action."""

from playwright.sync_api import expect


def next_page(page):
    """Unlike `expect_navigation`, it does not take a change of the address for a new page."""
    page.wait_for_load_state()
    return page.expect_event("load")


def asked(page, *texts):
    dialog = page.get_by_role("alertdialog")
    expect(dialog.get_by_role("button").first).to_be_focused()
    for text in texts:
        expect(dialog).to_contain_text(text)
    return dialog


def agree(page, *texts):
    """Checks that it says those things, and waits for the page that follows."""
    dialog = asked(page, *texts)
    with next_page(page):
        dialog.get_by_role("button").last.click()
