import re
from urllib.parse import urlsplit

import pytest

from apps.accounts.models import AuditEntry
from apps.comparisons.models import ShareLink
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log

ROUTES = ("", "figure/", "export/runs.csv", "export/summary.md", "export/report.html")


@pytest.fixture
def link(api):
    for variant in "ab":
        api.add_run(sysbench_log(rates(100)), variant=variant)
    made = api.post("shares/", {"experiment": "study", "name": "a vendor"}).json()
    return {**made, "path": urlsplit(made["url"]).path}


def test_a_link_is_shown_once_stored_hashed_and_can_be_revoked(api, link):
    secret = link["path"].split("/")[2]
    stored = [*ShareLink.objects.values(), *AuditEntry.objects.values(), api.get("shares/").text]
    assert secret not in str(stored) + api.page("/experiments/study/").text
    replies = [Api().page(link["path"] + route) for route in ROUTES]
    assert {(reply.status_code, reply["Cache-Control"]) for reply in replies} == {(200, "no-store")}
    assert api.delete(f"shares/{link['id']}/").status_code == 204
    assert {Api().page(link["path"] + route).status_code for route in ROUTES} == {404}


def test_a_link_opens_no_other_experiment_and_changes_nothing(api, link):
    other = api.add_run(sysbench_log(rates(777)), variant="unannounced", experiment="other")["id"]
    guest = Api()
    assert guest.page(f"{link['path']}figure/", chart="time", runs=other).json()["panels"] == []
    assert guest.page(f"{link['path']}export/intervals.csv", runs=other).status_code == 404
    assert b"unannounced" not in guest.page(f"{link['path']}export/report.html", runs=other).getvalue()
    assert guest.client.post(link["path"]).status_code == 405
    assert guest.get("experiments/study/figure/").status_code == 401
    for reader in (guest, api):  # even an admin sees what the guest will
        main = reader.page(link["path"]).text.partition("<main")[2]
        assert "data-api" not in main
        assert all(href.startswith((link["path"], "?", "#")) for href in re.findall('href="([^"]+)"', main))


def test_sharing_takes_an_operator_and_notes_an_uploader(link):
    bodies = {"shares/": {}, "notes/": {"text": "x"}, "views/": {"name": "x"}}
    for role, expected in {
        "viewer": [403, 403, 403],
        "uploader": [403, 201, 201],
        "operator": [201] * 3,
    }.items():
        api = Api.with_role(role)
        assert [
            api.post(route, {"experiment": "study", **body}).status_code for route, body in bodies.items()
        ] == expected


def test_html_and_images_in_a_note_stay_text(api, link):
    text = "# Why\n<script>x</script> ![p](http://x/p.png) [a](javascript:x) **so**\n\n| n |\n|--:|\n| 1 |"
    api.post("notes/", {"experiment": "study", "text": text})
    note = Api().page(link["path"]).text.partition('class="prose"')[2].partition("</div>")[0]
    assert all(
        part in note for part in ("<h3>Why</h3>", "&lt;script&gt;", "<strong>so</strong>", '<td class="num">')
    )
    assert not any(part in note for part in ("<img", 'href="javascript', "style="))


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"query": "chart=pie"}, "query: chart:"),
        ({"query": "a=1&" * 1001}, "query:"),
        ({"experiment": "other"}, "There is no experiment other."),
        ({"experiment": ["study"]}, "experiment:"),
    ],
)
def test_a_view_that_could_not_be_opened_is_not_saved(api, body, detail):
    api.post("experiments/", {"slug": "study"})
    reply = api.post("views/", {"experiment": "study", "name": "x", **body})
    assert (reply.status_code, detail in reply.json()["detail"]) == (400, True)
