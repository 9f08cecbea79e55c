"""Forms that change things."""

from playwright.sync_api import expect

from tests.browser.charts import drawn
from tests.browser.confirming import agree
from tests.support.logs import rates, sysbench_log


def add_run(site_api, experiment, per_second):
    reply = site_api.post(
        "uploads/", params={"experiment": experiment, "wait": 60}, content=sysbench_log(per_second)
    )
    return reply.json()["runs"][0]


def test_a_run_is_renamed_moved_and_deleted(page, site_api):
    run = add_run(site_api, "before", rates(100))
    page.goto(run["url"])
    page.locator("#edit summary").click()
    page.get_by_label("Name", exact=True).fill("Night 1")
    page.get_by_label("Labels").fill("nodes = 4\n\ndisk=ssd")
    page.locator("#edit [name=experiment]").fill("not a slug")
    page.locator("#edit").get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("experiment: Use up to 100 letters")
    page.locator("#edit [name=experiment]").fill("after")
    page.locator("#edit").get_by_role("button", name="Save").click()
    agree(page, "Moved to the experiment after, which does not exist yet")
    expect(page.locator("h1")).to_contain_text("Night 1")
    assert site_api.get(f"runs/{run['id']}/").json()["labels"] == {"nodes": "4", "disk": "ssd"}

    page.locator("#edit summary").click()
    page.get_by_role("button", name="Delete the run").click()
    agree(page, "Night 1")
    page.wait_for_url("**/experiments/after/")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#runs")).to_contain_text("Night 1")


def test_a_pattern_of_stalls_is_one_row_until_unfolded_and_one_can_be_dismissed(page, site_api):
    stalls = [(start, start + 4) for start in range(20, 3000, 30)]
    page.goto(add_run(site_api, "rhythm", rates(1000, 3020, stalls))["url"])
    rows = page.locator("#findings tbody tr:visible")
    expect(rows).to_have_count(1)
    page.get_by_role("button", name="100 stalls, every 30 s, about 4 s each").click()
    expect(rows).to_have_count(52)  # the pattern, its first fifty, and the way to the rest

    page.get_by_role("button", name="Review").first.click()
    page.get_by_label("Note").fill("my own backup")
    page.get_by_label("Dismiss it").check()
    page.locator("#review").get_by_role("button", name="Save").click()
    expect(page.locator("#summary")).to_contain_text("99 times")
    expect(page.locator("tr.dismissed")).to_contain_text("my own backup")

    page.get_by_text("Move the cut of").click()
    page.get_by_label("From (s)").fill("600")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".stats")).to_contain_text("Steady, 600 to 3,020 s")
    assert ["warmup", 0, 600] in drawn(page.locator("#charts canvas").first)["shaded"]


def test_an_admin_adds_a_user_who_signs_in_and_makes_a_token(page, browser, site):
    page.goto("/users/")
    page.locator("#new-user [name=username]").fill("reader")
    page.locator("#new-user [name=password]").fill("a long enough phrase")
    page.get_by_role("button", name="Add the user").click()
    expect(page.get_by_role("rowheader", name="reader")).to_be_visible()

    with browser.new_context(base_url=site.url) as context:
        theirs = context.new_page()
        theirs.goto("/tokens/")
        theirs.get_by_label("Username").fill("reader")
        theirs.get_by_label("Password").fill("a long enough phrase")
        theirs.get_by_role("button", name="Sign in").click()
        theirs.get_by_label("Name", exact=True).fill("notebook")
        theirs.get_by_role("button", name="Create a token").click()
        expect(theirs.locator("#revealed code")).to_contain_text("bh_")
        api = site.api(theirs.locator("#revealed code").inner_text())
        assert (api.get("runs/").status_code, api.post("uploads/").status_code) == (200, 403)


def test_the_reference_lists_the_routes(page):
    page.goto("/reference/#/uploads/uploads_create")  # only the routes in view are drawn
    expect(page.locator("#reference")).to_contain_text("/api/v1/uploads/")


def test_pages_fit_a_phone_and_charts_follow_the_theme(page, site_api):
    run = add_run(site_api, "phone", rates(100, stalls=[(20, 25)]))
    page.set_viewport_size({"width": 375, "height": 700})
    for path in (
        "/",
        "/upload/",
        "/tokens/",
        "/users/",
        "/audit/",
        "/trash/",
        "/experiments/phone/",
        run["url"],
    ):
        page.goto(path, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
    canvas = page.locator("#charts canvas").first
    light = drawn(canvas)["lines"][0]["colour"]
    page.get_by_role("button", name="Switch between light and dark").click()
    assert drawn(canvas)["lines"][0]["colour"] != light


def test_limiting_a_token_to_downtime_chooses_the_role_that_can_make_a_window(page):
    page.goto("/tokens/")
    page.get_by_label("Limited to").select_option("downtime")
    expect(page.locator("[name=role]")).to_have_value("operator")
