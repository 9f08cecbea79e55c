"""A live run's lines, and the intervals found in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from django.conf import settings

from apps.formats.disclosure.result_lines import result_lines
from apps.formats.disclosure.screen import Screen
from apps.formats.model import Column
from apps.formats.passwords.file_masking import FileMasker
from apps.formats.scanning import script_output
from apps.formats.scanning.progress import LiveReport, ProgressReader, timeline
from apps.live.models import LiveRun, Piece

# The newest piece is written again every second, perhaps on the machine that is being measured.
PIECE_CHARS = 16_000
LAST_LINES = 15
# All but tabs and the escapes of colours. Many of them would make the import take the file for a binary one.
CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1a\x1c-\x1f\x7f]")

Stamped = tuple[float, str]


@dataclass(frozen=True)
class ParsedLines:
    text: str
    reports: bytes
    reader: ProgressReader
    voids_reports: bool  # what passed for a script's rows came before a known tool's output


def read_lines(live: LiveRun, lines: Sequence[Stamped]) -> ParsedLines:
    plain = "".join(CONTROLS.sub(" ", text) + "\n" for _, text in lines)
    masked = FileMasker("output").mask_block(plain.encode(errors="replace")).decode().split("\n")
    reader, voids_reports = ProgressReader.restored(live.reader), False
    reports: list[LiveReport] = []
    kept = []
    for (stamp_s, _), text in zip(lines, masked, strict=False):
        kept.append(f"{stamp_s:.3f} {text}\n")
        was_script = reader.tool == "script"
        if report := reader.read(stamp_s, text):
            if was_script and reader.tool != "script":
                reports, voids_reports = [], True
            reports.append(report)
    return ParsedLines("".join(kept), np.array(reports, "<f8").tobytes(), reader, voids_reports)


def append(live: LiveRun, parsed: ParsedLines) -> None:
    """Store the lines, up to the upload limit. Call it within a transaction that goes on to save `live`."""
    live.is_cut |= live.size + len(parsed.text) > settings.BENCHHUB_MAX_UPLOAD_MB << 20
    if live.is_cut or not parsed.text:
        return
    if parsed.voids_reports:
        live.pieces.update(reports=b"")
    piece = live.pieces.order_by("id").last()
    if piece is None or len(piece.text) >= PIECE_CHARS:
        piece = Piece(live_run=live)
    piece.text += parsed.text
    piece.reports = bytes(piece.reports) + parsed.reports
    piece.save()
    live.size += len(parsed.text)
    live.reader = asdict(parsed.reader)


def _lines_of(text: str) -> Iterator[Stamped]:
    for line in text.split("\n")[:-1]:
        stamp, _, rest = line.partition(" ")
        yield float(stamp), rest


def all_lines(live: LiveRun) -> Iterator[Stamped]:
    for piece_id in list(live.pieces.order_by("id").values_list("id", flat=True)):
        for text in live.pieces.filter(pk=piece_id).values_list("text", flat=True):
            yield from _lines_of(text)


def last_lines(live: LiveRun, screen: Screen) -> list[str]:
    newest = list(live.pieces.order_by("-id").values_list("text", flat=True)[:2])
    lines = [text for _, text in _lines_of("".join(reversed(newest)))]
    return (lines if screen.shows_all else _results_among(lines, live))[-LAST_LINES:]


def _results_among(lines: list[str], live: LiveRun) -> list[str]:
    if live.reader.get("tool") == "script":
        return [line for line in lines if script_output.ROW.fullmatch(line.strip())]
    return b"".join(result_lines(["\n".join(lines).encode()])).decode().splitlines()


def intervals_of(live: LiveRun) -> tuple[float | None, Column, Column]:
    """Returns the epoch time of second 0 by the server's clock (None if unknown), `t_s` and `throughput`."""
    stored = b"".join(live.pieces.order_by("id").values_list("reports", flat=True))
    reports = np.frombuffer(stored, "<f8").reshape(-1, len(LiveReport._fields))
    if not len(reports) or live.began_s is None:
        return None, np.empty(0), np.empty(0)
    zero_s, t_s, throughput = timeline(reports, live.began_s)
    return zero_s + live.clock_offset_s, t_s, throughput
