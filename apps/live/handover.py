"""Makes an ordinary upload of a live run that has ended."""

from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.utils import timezone

from apps.formats.options import RecordedCommand
from apps.formats.tools import tool_within
from apps.live import output, statements
from apps.live.host_facts import hardware_of, settings_of
from apps.live.models import LiveRun
from apps.runs.models import Upload
from apps.runs.storage.incoming import IncomingWriter
from apps.runs.tasks import ENQUEUE_AGAIN_AFTER, enqueue_import

CLEAN_UP_AFTER = timedelta(minutes=10)


def hand_over_if_counted(live: LiveRun) -> None:
    """Hand the run over if it has ended and its databases' statement counts are in."""
    if live.ending and not statements.awaits(live, statements.State.ENDING):
        live.refresh_from_db()  # the last count to end may have handed it over
        hand_over(live)


def hand_over(live: LiveRun) -> None:
    """Turn an ended live run into a queued upload. Safe to call twice, even at the same time."""
    if live.ending is None or live.is_handed_over:
        return
    zero_s = output.intervals_of(live)[0]
    # A later import completes an earlier one's run only if both give the same start.
    started_at = live.started_at or (datetime.fromtimestamp(round(zero_s, 3), UTC) if zero_s else None)
    server_statements, hint = statements.counted(live)
    recording = RecordedCommand(
        path=f"live-{live.pk}.log",
        command_line=live.command_line,
        tool_version=live.tool_version,
        hardware=hardware_of(live),
        ending="cut" if live.is_cut else live.ending,
        exit_code=live.exit_code,
        server_statements=server_statements,
        hint=hint,
    )
    upload = Upload.objects.create(user=live.user, token=live.token, uploaded_by=live.started_by)
    upload.fields = {**live.fields, "recording": recording}
    if started_at:
        upload.fields["started_at"] = started_at.isoformat()
    _write_files(live, IncomingWriter(upload), recording["path"])
    unchanged = LiveRun.objects.filter(pk=live.pk, heard_at=live.heard_at, is_handed_over=False)
    with transaction.atomic():
        now = timezone.now()
        if not unchanged.update(
            is_handed_over=True, upload=upload, started_at=started_at, due_at=now + CLEAN_UP_AFTER
        ):
            upload.delete()
            return
        upload.status, upload.due_at = Upload.Status.QUEUED, now + ENQUEUE_AGAIN_AFTER
        upload.save()
        statements.counts_of(live).delete()
    enqueue_import(upload)


def _write_files(live: LiveRun, writer: IncomingWriter, path: str) -> None:
    def write_line(stamp_s: float, text: str) -> None:
        moment = datetime.fromtimestamp(stamp_s + live.clock_offset_s, UTC)
        writer.write(f"{moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3].encode() + f"Z {text}\n".encode())

    writer.begin_file(path)
    # The readers take the workload and options from it. Any other command could be mistaken for output.
    if live.began_s and "\n" not in live.command_line and tool_within([live.command_line]):
        write_line(live.began_s, f"$ {live.command_line}")
    for stamp_s, text in output.all_lines(live):
        write_line(stamp_s, text)
    if settings := settings_of(live):
        writer.begin_file("variables.txt")
        writer.write(b"Variable_name\tValue\n")
        for name, value in settings.items():
            writer.write(f"{name}\t{' '.join(value.split())}\n".encode(errors="replace"))
    writer.close()
