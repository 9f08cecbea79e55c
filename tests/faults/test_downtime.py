"""Real workers against stand-in Opsviews, with every unconfirmed point set one way and the other."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.support.installation import Installation
from tests.support.opsview import Opsview
from tests.support.opsview_model import PASSWORD, Quirks
from tests.support.opsview_site import opsview_site
from tests.support.programs import PATIENCE_S, eventually
from tests.support.servers import redis_server


@dataclass
class Case:
    opsview: Opsview
    host: str


@pytest.fixture(scope="module", params=["sqlite", "postgresql-redis-two-workers-two-beats"])
def site(request, tmp_path_factory):
    with ExitStack() as stack:
        variables = {}
        if request.param != "sqlite":
            variables["BENCHHUB_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            variables["BENCHHUB_REDIS_URL"] = stack.enter_context(redis_server())
        installation = Installation(tmp_path_factory.mktemp("downtime"), **variables)
        yield stack.enter_context(opsview_site(installation, copies=2 if variables else 1))
        log = installation.log.read_text()
    assert PASSWORD not in log
    assert "raised unexpected" not in log


@pytest.fixture(scope="module")
def opsviews(site):
    return [site.connect(quirks, timeout_s=2) for quirks in [Quirks(), Quirks.all_on()] * 2]


@pytest.fixture
def cases(site, opsviews):
    """Two pairs, each of both kinds of Opsview, run side by side. Another team has downtime on every host."""
    cases = [Case(opsview, site.new_host(opsview)) for opsview in opsviews]
    theirs = [case.opsview.add_theirs(case.host, start_s=0) for case in cases]
    yield cases
    assert all(case.opsview.still_holds(rows) for case, rows in zip(cases, theirs, strict=True))


def test_a_timeout_before_or_after_the_post_took_effect_leaves_one_window(site, cases):
    faults = [
        case.opsview.fail_next("POST", takes_effect=number < 2, hang=True)
        for number, case in enumerate(cases)
    ]
    for case in cases:
        site.create(case.host)
    for case in cases:
        site.await_one(case.opsview, case.host)
    assert all(fault.reached.is_set() for fault in faults)


def test_a_cancel_straight_after_a_create_leaves_none(site, cases):
    for number, case in enumerate(cases):
        window = site.create(case.host)
        if number < 2:  # once Opsview has the POST; the others race the worker
            eventually(lambda case=case: case.host in case.opsview.model.ever_selected, "the POST")
        site.cancel(window)
    for case in cases:
        site.await_none(case.opsview, case.host)


def test_a_worker_killed_in_a_post_leaves_one_window_and_in_a_delete_none(site, cases):
    creating, cancelling = cases[:2], cases[2:]
    windows = [site.create(case.host) for case in cancelling]
    for case in cancelling:
        site.await_one(case.opsview, case.host)
    faults = [case.opsview.fail_next("POST", takes_effect=True, hang=True) for case in creating]
    faults += [case.opsview.fail_next("DELETE", hang=True) for case in cancelling]
    for case, window in zip(creating, windows, strict=True):
        site.create(case.host)
        site.cancel(window)
    assert all(fault.reached.wait(PATIENCE_S) for fault in faults)

    site.kill_workers()
    site.start_workers()
    for case in creating:
        site.await_one(case.opsview, case.host)
    for case in cancelling:
        site.await_none(case.opsview, case.host)


def test_racing_retries_and_extensions_leave_one_window_across_an_expired_token(site, cases):
    def create_and_extend(minutes):
        body = {"hosts": [case.host for case in cases], "comment": "Nightly", "duration": "10m"}
        created = site.api.post("downtimes/", json=body, headers={"Idempotency-Key": "nightly"})
        site.api.patch(
            f"downtimes/{created.json()['id']}/", json={"keep_for": f"{minutes}m"}
        ).raise_for_status()
        return created.status_code

    for case in cases:
        case.opsview.model.tokens.clear()
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(create_and_extend, range(11, 19))) == [200] * 7 + [201]
    for case in cases:
        site.await_one(case.opsview, case.host)
