"""What MySQL and PostgreSQL must both do."""

import json

import pytest

from tests.collectors.polling import connected, failure_of, paused, poll_later, rates_in
from tests.support.certificates import authority, identity
from tests.support.monitored_databases import PASSWORD
from tests.support.programs import eventually


@pytest.fixture(params=["mariadb", "postgresql"])
def server(request):
    return request.getfixturevalue(request.param)


def test_a_wrong_password_is_named_and_not_repeated(server, probe):
    failure = failure_of(probe(server.url(password="not-" + PASSWORD)), PASSWORD)
    assert failure.kind == "password"
    assert f"127.0.0.1:{server.port} rejected the password" in str(failure)


def test_a_unix_socket_works(server, probe):
    server.add_account("by_socket")
    url = f"{server.scheme}://by_socket:{PASSWORD}@localhost?socket={server.socket}"
    assert probe(url).poll().warnings == ()
    assert failure_of(probe(url.replace(str(server.folder), f"{server.folder}/absent"))).kind == "refused"


def test_tls_checks_the_authority_and_the_name(server, probe):
    trusted, named = authority().certificate, server.url(host="localhost")
    assert probe(named, tls_ca=trusted).poll().metrics
    assert probe(server.url(), tls_ca=trusted, tls="verify-ca").poll().metrics
    assert probe(server.url(), tls="require").poll().metrics
    assert failure_of(probe(server.url(), tls_ca=trusted)).kind == "tls"
    assert failure_of(probe(named, tls_ca=authority("Another").certificate)).kind == "tls"
    assert failure_of(probe(named, tls="verify-full")).kind == "tls"


def test_mysql_uses_tls_unless_told_not_to(mariadb, probe):
    url = mariadb.add_account("encrypted", clause="REQUIRE SSL")
    assert probe(url).poll().metrics
    assert "TLS" in str(failure_of(probe(url, tls="disable")))


def test_mysql_logs_in_with_a_client_certificate(mariadb, probe):
    url, client = mariadb.add_account("certified", clause="REQUIRE X509"), identity("certified")
    assert failure_of(probe(url)).kind == "password"
    assert probe(url, tls_cert=client.certificate, tls_key=client.key).poll().metrics


def test_another_probe_goes_on_from_memory(server, probe):
    def handed_over():
        first = probe(server.url())
        first.poll()
        return rates_in(poll_later(probe(server.url(), json.loads(json.dumps(first.memory())))))

    assert eventually(handed_over)


def test_a_paused_server_times_out_and_leaves_a_gap(server, probe):
    polled = connected(probe(server.url(), timeout_s="1"))
    with paused(server):
        failure = failure_of(polled)
    assert (failure.kind, str(failure)) == ("timeout", f"127.0.0.1:{server.port} did not answer within 1 s.")
    assert polled.memory() == {}
    assert connected(polled).memory()


def test_a_restart_between_polls_leaves_a_gap(server, probe):
    polled = probe(server.url())
    eventually(lambda: any(value >= 3 for name, value in polled.poll().metrics.items() if "uptime" in name))
    server.restart()
    after = poll_later(polled)
    assert after.metrics
    assert rates_in(after) == []
    assert eventually(lambda: rates_in(poll_later(polled)))
