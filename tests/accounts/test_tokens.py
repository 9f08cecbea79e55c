import pytest
from click.testing import CliRunner

from apps.accounts.models import User
from apps.accounts.tokens import issue_token
from benchhub.cli import accounts
from tests.support.api import Api


@pytest.fixture
def command(db, monkeypatch):
    monkeypatch.setattr(accounts, "open_installation", lambda: None)  # the test's database is open
    return lambda *arguments: CliRunner().invoke(accounts.token, arguments)


def test_a_token_limited_to_downtime_can_make_a_window(api, command):
    api.post("hosts/", {"name": "db1"})
    by_api = api.post("tokens/", {"name": "cron", "scope": "downtime"}).json()["token"]
    for secret in (by_api, command("create", "cron", "--scope", "downtime").output.strip()):
        assert Api(secret).post("downtimes/", {"hosts": ["db1"], "comment": "Backup"}).status_code == 201


@pytest.mark.parametrize(
    ("fields", "said"), [({"role": "uploader", "scope": "downtime"}, "cannot create windows"), ({}, "a role")]
)
def test_a_missing_or_useless_role_is_refused(api, command, fields, said):
    reply = api.post("tokens/", {"name": "cron", **fields}).json()
    assert (reply["fields"], said in reply["detail"]) == (["role"], True)
    done = command("create", "cron", *(f"--{name}={value}" for name, value in fields.items()))
    assert (done.exit_code, said in done.output) == (2, True)


def test_the_limit_gives_nobody_a_role_above_their_own(client, db):
    client.force_login(User.objects.create(username="dba", role="uploader"))
    reply = client.post("/api/v1/tokens/", {"name": "cron", "scope": "downtime"}, "application/json")
    assert (reply.status_code, "needs the operator role" in reply.text) == (403, True)


def test_a_token_looks_deactivated_or_demoted_for_as_long_as_its_owner_is(api, client, command):
    client.force_login(User.objects.create(username="admin", role="admin"))
    owner = User.objects.create(username="dba", role="operator")
    token, secret = issue_token("cron", "operator", owner)
    api.patch(f"users/{owner.pk}/", {"is_active": False})
    assert api.get(f"tokens/{token.pk}/").json()["state"] == "deactivated"
    assert "owner deactivated" in client.get("/tokens/").text
    assert "deactivated\tcron" in command("list").output
    assert Api(secret).get("hosts/").json()["detail"] == "The token's owner has been deactivated."

    api.patch(f"users/{owner.pk}/", {"is_active": True, "role": "viewer"})
    assert Api(secret).get(f"tokens/{token.pk}/").json()["state"] == "active"
    assert "acts as viewer" in client.get("/tokens/").text
