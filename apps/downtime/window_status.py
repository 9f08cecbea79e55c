"""Derives a window's status from that of its hosts in Opsview. Call with the lock held."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.utils import timezone

from apps.accounts.audit import record
from apps.downtime.models import Booking, Target, Window

BENCHHUB = "BenchHub"
STATUS_FIELDS = ("end", "confirmed_until", "cancelled_at", "withdrawing", "failed_at", "reason")
SENTENCES_SHOWN = 20


def update_status(windows: QuerySet[Window]) -> None:
    now = timezone.now()
    booked = Exists(Booking.objects.filter(target=OuterRef("pk"), closed=False, end__gt=now))
    targets = Target.objects.select_related("server", "host").annotate(booked=booked).order_by("id")
    ours = Window.objects.ours().filter(pk__in=windows.values("pk"))
    for window in ours.prefetch_related(Prefetch("targets", targets)):
        before = [getattr(window, name) for name in STATUS_FIELDS]
        _update_window(window, list(window.targets.all()), now)
        if before != [getattr(window, name) for name in STATUS_FIELDS]:
            window.save(update_fields=STATUS_FIELDS)


def _update_window(window: Window, targets: list[Target], now: datetime) -> None:
    if not window.cancelled_at and all(target.removed_at for target in targets):
        window.cut_short(now)
        record("Opsview", "downtime.cancelled", str(window), reason="It was removed in Opsview.")
    if window.cancelled_at:
        booked = [target for target in targets if vars(target)["booked"]]
        window.withdrawing = bool(booked)
        window.reason = _waiting_reason(booked, "Waiting for Opsview to drop it.") or _failure_reason(targets)
    elif window.end > now:
        _update_unfinished(window, targets, now)
    elif not window.failed_at and (window.confirmed_until or window.start) < window.end:
        missing = "its extension" if window.confirmed_until else "it"
        window.reason = f"It ended before Opsview listed {missing}. {window.reason}".strip()
        _fail(window, now)


def _update_unfinished(window: Window, targets: list[Target], now: datetime) -> None:
    sent = [target for target in targets if target.server and not target.removed_at]
    ends = [target.confirmed_until for target in sent if target.confirmed_until]
    window.confirmed_until = min([*ends, window.end]) if len(ends) == len(sent) else None
    short = [target for target in sent if (target.confirmed_until or window.start) < window.end]
    faults = _failure_reason(targets)
    window.reason = faults or _waiting_reason(short, "Opsview has not listed it yet.")
    if not faults:
        window.failed_at = None
    elif not window.failed_at:
        _fail(window, now)


def _fail(window: Window, now: datetime) -> None:
    window.failed_at = now
    record(BENCHHUB, "downtime.failed", str(window), reason=window.reason)


def _failure_reason(targets: list[Target]) -> str:
    return _joined(
        [
            f"The downtime of {target.current_name} was removed in Opsview."
            if target.removed_at
            else _refusal(target)
            for target in targets
        ]
    )


def _refusal(target: Target) -> str:
    if target.refusal and target.opsview_name != target.current_name:
        return f"{target.refusal} Check the name in Opsview of {target.current_name}."
    return target.refusal


def _waiting_reason(targets: list[Target], otherwise: str) -> str:
    troubles = [target.trouble or (target.server.last_error if target.server else "") for target in targets]
    return (_joined(troubles) or otherwise) if targets else ""


def _joined(sentences: list[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, sentences)))
    more = len(distinct) - SENTENCES_SHOWN
    return " ".join(distinct[:SENTENCES_SHOWN]) + (f" And {more} more." if more > 0 else "")
