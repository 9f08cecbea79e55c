import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from apps.accounts import encryption
from apps.accounts.encryption import KeyLost, decrypt, encrypt
from apps.accounts.models import Installation
from apps.accounts.rotation import check_secret_key
from apps.alerts.models import Channel
from apps.downtime.models import OpsviewServer
from apps.downtime.sync.reconcile import reconcile
from apps.telemetry.models import Source
from tests.support.opsview import opsview_server
from tests.support.programs import free_port

PASSWORD = "planted-password"


@pytest.fixture
def opsview():
    with opsview_server([], None) as server:
        yield server


@pytest.fixture(autouse=True)
def credentials(api, opsview):
    check_secret_key()
    api.post("hosts/", {"name": "db1"})
    nowhere = f"me:{PASSWORD}@127.0.0.1:{free_port()}"
    api.post("sources/", {"host": "db1", "url": f"mysql://{nowhere}"})
    api.post("alert-channels/", {"name": "hook", "url": f"json://{nowhere}"})
    api.post("opsview-servers/", {"name": "opsview", **opsview.account})


def sealed_values():
    return [
        bytes(Source.objects.get().sealed),
        bytes(Channel.objects.get().sealed_url),
        bytes(OpsviewServer.objects.get().sealed_password),
    ]


def start_with(settings, new, old):
    settings.SECRET_KEY, settings.BENCHHUB_OLD_SECRET_KEY = new, old
    check_secret_key()


def test_credentials_move_to_the_new_key_and_the_old_one_opens_none(settings):
    old, plain = settings.SECRET_KEY, list(map(decrypt, sealed_values()))
    start_with(settings, "n" * 40, old)
    Installation.objects.update(retired_keys=b"")
    assert list(map(decrypt, sealed_values())) == plain

    with pytest.raises(ImproperlyConfigured):
        start_with(settings, old, "")
    for sealed in sealed_values():
        with pytest.raises(KeyLost):
            decrypt(sealed)


def test_what_a_process_with_an_earlier_key_writes_stays_readable(settings):
    late = encrypt(b"an upload")
    for new in ("a" * 40, "b" * 40):
        start_with(settings, new, settings.SECRET_KEY)
    assert decrypt(late) == b"an upload"


def test_a_wrong_old_key_changes_nothing(settings):
    before = sealed_values(), encryption.installation().key_fingerprint
    with pytest.raises(ImproperlyConfigured, match="BENCHHUB_OLD_SECRET_KEY"):
        start_with(settings, "n" * 40, "w" * 40)
    assert (sealed_values(), encryption.installation().key_fingerprint) == before


def test_after_a_lost_key_each_credential_asks_to_be_entered_again(api, settings, opsview):
    start_with(settings, "n" * 40, "lost")
    source, server = f"sources/{Source.objects.get().pk}/", OpsviewServer.objects.get()
    api.post(f"alert-channels/{Channel.objects.get().pk}/test/", {})
    OpsviewServer.objects.update(due_at=timezone.now())
    reconcile(server.pk)
    said = [
        api.post(f"{source}poll/", {}).json()["detail"],
        api.patch(source, {"interval_s": 5}).json()["detail"],
        Channel.objects.get().last_error,
        OpsviewServer.objects.get().last_error,
    ]
    assert said == [str(KeyLost())] * 4

    assert api.patch(source, {"url": f"mysql://me:new@127.0.0.1:{free_port()}"}).status_code == 200
    assert api.post(f"{source}poll/", {}).json()["cause"] == "refused"
