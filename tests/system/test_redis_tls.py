"""rediss://, against a real Redis whose certificate is for "localhost" and from a private authority."""

import pytest
from celery import Celery
from kombu.exceptions import OperationalError

from benchhub.broker import broker_settings, tls_problem
from tests.support.certificates import authority
from tests.support.installation import Installation
from tests.support.programs import eventually, free_port
from tests.support.servers import tls_redis_server

pytestmark = pytest.mark.any_database
PASSWORD = "redis-test-password"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authorities")
    (folder / "ca.pem").write_text(authority().certificate)
    (folder / "other.pem").write_text(authority("Another authority").certificate)
    (folder / "text.pem").write_text("not a certificate\n")
    with tls_redis_server(PASSWORD) as port:
        yield lambda host, query="": f"rediss://:{PASSWORD}@{host}:{port}/0{query.format(folder)}"


def connect():
    with Celery(set_as_current=False) as app:
        app.conf.update(broker_settings())
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)


@pytest.mark.parametrize(
    ("host", "query", "cause"),
    [
        ("localhost", "", "is not trusted: unable to get local issuer certificate"),
        ("localhost", "?ssl_cert_reqs=required", "is not trusted"),
        ("localhost", "?ssl_check_hostname=false", "is not trusted"),
        ("localhost", "?ssl_ca_certs={}/other.pem", "is not trusted"),
        ("127.0.0.1", "?ssl_ca_certs={}/ca.pem", "is not valid for '127.0.0.1'"),
        ("localhost", "?ssl_ca_certs={}/absent.pem", "cannot be read: No such file"),
        ("localhost", "?ssl_ca_certs={}/text.pem", "no certificate or crl found"),
    ],
)
def test_a_server_that_is_not_proven_is_refused_with_the_cause(settings, url, host, query, cause):
    settings.BENCHHUB_REDIS_URL = url(host, query)
    with pytest.raises(OperationalError):
        connect()
    assert cause in tls_problem()


@pytest.mark.parametrize(
    ("host", "query"),
    [
        ("localhost", "?ssl_ca_certs={}/ca.pem"),
        ("localhost", "?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={}/ca.pem"),
        ("127.0.0.1", "?ssl_ca_certs={}/ca.pem&ssl_check_hostname=false"),
        ("127.0.0.1", "?ssl_cert_reqs=none"),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE"),
    ],
)
def test_options_in_the_url_keep_their_meaning(settings, url, host, query):
    settings.BENCHHUB_REDIS_URL = url(host, query)
    connect()
    assert tls_problem() is None


def test_a_server_that_is_away_is_waited_for_but_its_stand_in_is_checked(settings, url):
    settings.BENCHHUB_REDIS_URL = f"rediss://127.0.0.1:{free_port()}/0"
    assert tls_problem() is None
    settings.BENCHHUB_REDIS_URL += f";{url('localhost')}"
    assert "is not trusted" in tls_problem()


@pytest.mark.parametrize("query", ["?ssl_cert_reqs=yes", "?ssl_ca_cert=ca.pem"])
def test_a_misspelt_option_is_refused(settings, url, query):
    settings.BENCHHUB_REDIS_URL = url("localhost", query)
    assert tls_problem().startswith("BENCHHUB_REDIS_URL is not valid.")


def test_a_worker_starts_only_once_it_trusts_redis_and_logs_no_password(tmp_path, url):
    site = Installation(tmp_path, BENCHHUB_REDIS_URL=url("localhost"))
    sign_of_life = tmp_path / "home/outbound-worker.alive"

    def starts():
        with site.process("worker", "--queue", "outbound") as worker:
            eventually(lambda: worker.poll() is not None or sign_of_life.exists())
        return sign_of_life.exists()

    assert not starts()
    assert "is not trusted" in site.log.read_text()
    site.environment["BENCHHUB_REDIS_URL"] = url("localhost", "?ssl_ca_certs={}/ca.pem")
    assert starts()
    assert PASSWORD not in site.log.read_text()
