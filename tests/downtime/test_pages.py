from datetime import date
from zoneinfo import ZoneInfo

import pytest

from apps.downtime.timeline import DowntimeTimeline
from tests.downtime.conftest import Downtime


def test_the_page_says_who_asked_and_why_as_text(operator, opsview, clock):
    operator.create(comment="<b>Soak</b>")
    opsview.add_theirs("<i>web</i>", comment="Cables & <u>fans</u>")
    clock.run()
    page = operator.page("/downtime/").text
    assert all(
        text in page for text in ("db1 is in downtime now", "&lt;b&gt;Soak", "storage-team", "&lt;u&gt;fans")
    )
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>"))


def test_a_viewer_is_offered_no_changes(operator):
    operator.create(repeat="daily", time_zone="UTC")
    assert "data-api" in operator.page("/downtime/").text
    page = Downtime.with_role("viewer").page("/downtime/").text
    assert ("Soak test" in page, "data-api" in page, "New window" in page) == (True, False, False)


def test_the_address_chooses_host_days_and_zone(operator, clock):
    operator.create("db1", comment="On the primary")
    operator.create("db2", comment="On the replica")
    clock.jump(days=40)
    assert "On the primary" not in operator.page("/downtime/").text
    page = operator.page("/downtime/", host="db1", zone="Asia/Tokyo", days=1, **{"from": "2031-03-20"}).text
    assert "Thu 20 Mar 21:00 \N{EN DASH} 23:00" in page
    assert 'x="87.5%" width="8.33%"' in page
    assert "On the replica" not in page


@pytest.mark.parametrize("value", ["", "\0", "9999-12-31", "-1", "../UTC"])
def test_an_unreadable_address_falls_back_to_this_week(operator, value):
    operator.create()
    query = dict.fromkeys(("host", "zone", "days", "from", "page", "coming"), value)
    assert "18 Mar 2031" in operator.page("/downtime/", **query).text


def test_ticks_stay_on_midnight_when_the_clocks_change():
    ticks = DowntimeTimeline(date(2031, 3, 30), 7, ZoneInfo("Europe/Berlin")).ticks()
    assert (ticks[1].label, ticks[1].left_pct) == ("Mon 31", round(100 * 23 / 167, 2))


def test_the_page_costs_the_same_however_many_windows_it_has(operator, clock, django_assert_max_num_queries):
    for _ in range(10):
        operator.create("db1", "db2")
        operator.cancel(operator.create())
    clock.jump(minutes=1)
    with django_assert_max_num_queries(20):
        assert operator.page("/downtime/").text.count("<tr id=") == 20
