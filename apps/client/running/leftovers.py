"""Sends the runs that earlier commands could not deliver."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apps.client.api import Api, ApiError, RequestRefused
from apps.client.running.benchmark import ANALYSED_WITHIN_S
from apps.client.running.delivery import UNCOUNTED, Delivery, Reply
from apps.client.running.final_report import closing_lines
from apps.client.running.spool import OUTPUT, OutputSpool, spool_folder
from apps.client.signals import Signals, Warn


@dataclass(frozen=True)
class Leftover:
    description: Mapping[str, Any]  # its spool's
    reply: Reply | None  # None if it is still here


def send_leftovers(api: Api, signals: Signals, warn: Warn) -> list[Leftover]:
    leftovers, is_down, signalled = [], False, len(signals.received)
    for spool in OutputSpool.left_behind(spool_folder(api.address)):
        delivery, deadline = Delivery(api, spool), time.monotonic() + ANALYSED_WITHIN_S
        try:
            while not (is_down or delivery.is_settled or signals.received[signalled:]):
                if delivery.is_delivered and time.monotonic() > deadline:
                    break
                delivery.step()
                time.sleep(0.1 if delivery.is_delivered else 0)
        except ApiError as error:
            is_down = not isinstance(error, RequestRefused)
            warn(f"{spool.folder / OUTPUT} is still waiting. {error}")
        reply = delivery.reply if delivery.close() else None
        leftovers.append(Leftover(spool.description, reply))
        if reply:
            warn(f"Sent a run of {reply['variant']} in {reply['experiment']} that was waiting here.")
            for line in [UNCOUNTED] if spool.description.get("is_uncounted") else closing_lines(reply):
                warn(line)
    return leftovers
