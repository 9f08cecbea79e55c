"""Who may use each route. A new route fails here until it is given its place."""

from ipaddress import ip_network

import pytest
from django.test import Client

from apps.accounts.models import Role, Token, User
from apps.accounts.tokens import issue_token, revoke_token
from apps.comparisons.sharing import issue_link
from apps.runs.models import Experiment
from tests.support.routes import ABSENT, routes

ANYONE = None
# The least role that may read, and that may do anything else.
ACCESS = {
    (ANYONE, ANYONE): "setup sign-in sign-out shared shared-figure shared-export",
    ("viewer", "viewer"): """
        api:figure api:differences api:export
        password tokens downtime opsview-servers fleet host source experiments run raw-file live-run
        experiment alerts status reference metrics api:token-list api:token-detail api:schema api:boxes
        api:token-removal
        api:overlay api:verdict api:conclusion api:explanation api:alert-list api:alert-detail
        history api:history api:gate""",
    ("viewer", "uploader"): """
        api:note-list api:note-detail api:view-list api:view-detail
        api:host-samples-metrics api:host-samples-samples api:host-samples-series api:upload-list
        api:upload-detail api:run-list api:run-detail api:run-configuration api:run-reviews api:run-series
        api:experiment-list api:experiment-detail api:live-run-list api:live-run-detail api:live-run-output
        api:live-run-series api:changepoint-list api:changepoint-detail
        api:upload-cancel api:upload-naming api:host-samples-forecasts
        api:run-causes api:run-telemetry api:run-telemetry-series api:regrouping-list api:regrouping-undo""",
    ("viewer", "operator"): """
        api:downtime-list api:downtime-cancel api:downtime-detail api:recurrence-list api:recurrence-detail
        api:opsview-server-list api:opsview-server-detail api:opsview-server-import-hosts
        api:opsview-server-sync api:source-list api:source-test api:source-detail api:source-poll
        api:source-variables api:host-list api:host-detail api:rule-list api:rule-detail api:channel-list
        api:channel-detail api:channel-test api:rule-recommended""",
    ("viewer", "admin"): "api:expiryrule-list api:expiryrule-detail",
    ("uploader", "uploader"): """
        upload regroup api:note-removal api:view-removal api:run-change-preview
        trash api:trash-list api:trash-detail api:trash-restore api:trash-removal api:trash-empty""",
    ("operator", "operator"): """
        audit api:auditentry-list api:auditentry-detail api:share-list api:share-detail api:share-removal
        api:host-removal api:source-removal api:rule-removal api:channel-removal api:downtime-removal
        api:recurrence-removal api:opsview-server-removal""",
    ("admin", "admin"): "users api:user-list api:user-detail api:user-removal api:expiryrule-removal",
}
MIN_ROLES = {name: roles for roles, names in ACCESS.items() for name in names.split()}
NEED_A_USER = {"password", "tokens", "opsview-servers"}
CLOSED_UNDER_PUBLIC_READ = ("api:token-", "api:opsview-server-", *NEED_A_USER)
DOWNTIME = ("api:downtime-", "api:recurrence-")
CALLS = [(route, method) for route in routes() for method in route.methods]

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def admitted(client, user=None):
    """The calls that get past the door, whatever they then make of an absent object or an empty body."""
    passed = set()
    for route, method in CALLS:
        if user:
            client.force_login(user)  # each time, since one of the routes signs out
        reply = getattr(client, method)(route.path, content_type="application/json")
        assert reply.status_code < 500
        is_sent_away = reply.status_code == 302 and reply["Location"].startswith("/sign-in/?next=")
        if reply.status_code not in (401, 403) and not is_sent_away:
            passed.add((route.name, method))
    return passed


def allowed_for(role):
    reach = [ANYONE, *Role.values[: Role.values.index(role) + 1]] if role else [ANYONE]
    return {
        (route.name, method) for route, method in CALLS if MIN_ROLES[route.name][method != "get"] in reach
    }


def bearing(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def test_every_route_is_known():
    assert {route.name for route, _ in CALLS} == MIN_ROLES.keys()


@pytest.mark.parametrize("role", Role.values)
def test_a_user_reaches_what_the_role_allows(role, settings):
    settings.BENCHHUB_SSO_HEADER, settings.BENCHHUB_TRUSTED_PROXIES = "User", [ip_network("127.0.0.1")]
    user = User.objects.create(username="someone", role=role)
    assert admitted(Client(), user) == allowed_for(role)
    by_proxy = {call for call in allowed_for(role) if call[0] != "password"}
    assert admitted(Client(headers={"User": "someone"})) == by_proxy


@pytest.mark.parametrize("role", Role.values)
def test_a_token_reaches_the_same_but_for_a_users_own_pages_and_new_tokens(role):
    expected = {call for call in allowed_for(role) if call[0] not in NEED_A_USER}
    expected -= set() if role == "admin" else {("api:token-list", "post")}
    assert admitted(bearing(issue_token("job", role)[1])) == expected


def test_a_token_limited_to_downtime_reaches_only_that():
    expected = allowed_for(None) | {call for call in allowed_for("admin") if call[0].startswith(DOWNTIME)}
    assert admitted(bearing(issue_token("cron", "admin", scope="downtime")[1])) == expected


def test_no_token_a_revoked_one_and_an_expired_one_reach_only_the_sign_in():
    (revoked, revoked_secret), (expired, expired_secret) = (
        issue_token("a", "admin"),
        issue_token("b", "admin"),
    )
    revoke_token(revoked)
    Token.objects.filter(pk=expired.pk).update(expires_at="2020-01-01T00:00Z")
    for client in (Client(), bearing(revoked_secret), bearing(expired_secret)):
        assert admitted(client) == allowed_for(None)


def test_a_share_link_opens_no_door_but_its_own():
    secret = issue_link(Experiment.objects.create(slug=ABSENT))[1]
    guest = Client()
    assert guest.get(f"/shared/{secret}/").status_code == 200
    for client in (guest, bearing(secret)):
        assert admitted(client) == allowed_for(None)


def test_public_read_adds_only_reading(settings):
    settings.BENCHHUB_PUBLIC_READ = True
    pages = {route.name for route, _ in CALLS if route.is_page}
    readable = {(name, method) for name, method in allowed_for("viewer") if method == "get" or name in pages}
    expected = {call for call in readable if not call[0].startswith(CLOSED_UNDER_PUBLIC_READ)}
    assert admitted(Client()) == expected


def test_without_the_csrf_token_a_session_changes_nothing_and_every_page_has_the_policy():
    client = Client(enforce_csrf_checks=True)
    client.force_login(User.objects.create(username="admin", role="admin"))
    for route, method in CALLS:
        reply = getattr(client, method)(route.path, content_type="application/json")
        assert (route.name, method == "get" or reply.status_code == 403) == (route.name, True)
        policy = reply["Content-Security-Policy"]
        assert policy.startswith("default-src 'self';")
        assert "script-src" not in policy
