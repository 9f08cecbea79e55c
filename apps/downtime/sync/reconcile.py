"""Runs one synchronising pass over one Opsview server."""

from collections import defaultdict
from contextlib import closing, suppress
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from apps.accounts.encryption import KeyLost, decrypt, encrypt
from apps.downtime.models import UNCONFIRMED, Booking, OpsviewServer, Window
from apps.downtime.opsview.listing import ListedDowntime, list_downtime
from apps.downtime.opsview.session import OpsviewError, OpsviewSession, SignInError
from apps.downtime.schedule import RECONCILE_EVERY_S, SWEEP_EVERY_S
from apps.downtime.servers import delete_emptied_servers
from apps.downtime.sync.claim import ServerClaimLost, claim, claimed_transaction, release, renew
from apps.downtime.sync.host_import import import_hosts
from apps.downtime.sync.mirroring import mirror
from apps.downtime.sync.observing import observe
from apps.downtime.sync.removing import remove_surplus
from apps.downtime.sync.sending import send_missing, uncovered
from apps.downtime.window_status import update_status

MIN_PAUSE_S = 0.3
RETRY_AFTER_S = 5
IDLE_PAUSE_S = RECONCILE_EVERY_S - SWEEP_EVERY_S  # the next sweep then comes in time


def reconcile(server_id: int) -> bool:
    """Runs a pass over the server. Returns False if it is not due, or another worker has claimed it."""
    server = claim(server_id)
    if server is None:
        return False
    try:
        opened = _session(server)
    except KeyLost as error:
        with suppress(ServerClaimLost), claimed_transaction(server):
            release(server, timezone.now() + timedelta(seconds=IDLE_PAUSE_S), last_error=str(error))
        return True
    with suppress(ServerClaimLost), closing(opened) as session:
        outcome: dict[str, object]
        is_denied = False
        try:
            _pass(server, session)
            outcome = {"last_error": "", "last_synced_at": timezone.now()}
        except OpsviewError as error:
            outcome = {"last_error": str(error)}
            is_denied = isinstance(error, SignInError) and error.is_denied  # retries could lock the account
        with claimed_transaction(server):
            due_at = timezone.now() + timedelta(seconds=IDLE_PAUSE_S if is_denied else _pause_s(server))
            sealed = encrypt(session.token.encode()) if session.token else None
            release(server, due_at, sealed_session=sealed, **outcome)
            update_status(
                Window.objects.unfinished().filter(UNCONFIRMED) | Window.objects.filter(withdrawing=True)
            )
            delete_emptied_servers()
    return True


def _session(server: OpsviewServer) -> OpsviewSession:
    password = decrypt(bytes(server.sealed_password)).decode()
    token = decrypt(bytes(server.sealed_session)).decode() if server.sealed_session else None
    return OpsviewSession(
        server.url, server.username, password, token, server.timeout_s, lambda: renew(server)
    )


def _pass(server: OpsviewServer, session: OpsviewSession) -> None:
    if server.wanted_import:
        import_hosts(server, session)
    now = timezone.now()
    entries = list_downtime(session)
    with claimed_transaction(server):
        # Any server's marks, as the same Opsview may be known under two addresses.
        candidates = Booking.objects.filter(mark__in={entry.mark for entry in entries})
        marks = set(candidates.values_list("mark", flat=True))
        listed: dict[str, list[ListedDowntime]] = defaultdict(list)
        for entry in entries:
            if entry.mark in marks:
                listed[str(entry.mark)].append(entry)
        observe(server, listed, now)
        if OpsviewServer.objects.filter(pk=server.pk, removing=False).exists():
            mirror(server, [entry for entry in entries if entry.mark not in marks], now)
    send_missing(server, session)
    remove_surplus(server, session, listed)


def _pause_s(server: OpsviewServer) -> float:
    """Returns the seconds until the next pass: few just after a change, more the longer Opsview takes."""
    now = timezone.now()
    current = server.bookings.filter(closed=False, end__gt=now)
    doubled = Q(target__confirmed_until__gt=F("end"))
    awaited = current.filter(Q(listed=False) | Q(unwanted=True) | Q(missing_since__isnull=False) | doubled)
    changes = [
        max(filter(None, moments))
        for moments in awaited.values_list("sent_at", "removal_sent_at", "missing_since")
    ]
    if changes:
        return min(max((now - max(changes)).total_seconds() / 2, MIN_PAUSE_S), RETRY_AFTER_S)
    return RETRY_AFTER_S if uncovered(server).exists() else IDLE_PAUSE_S
