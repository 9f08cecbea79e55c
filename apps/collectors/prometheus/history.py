"""Reads one machine's past samples from a Prometheus server."""

import math
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from apps.collectors.model import HISTORY_BUDGET_S, ExporterHistory, PollFailed
from apps.collectors.prometheus.scrapes import (
    MAX_GAP_INTERVALS,
    ScrapeConverter,
    names_of,
    selector_of,
    unanswered_s,
)
from apps.collectors.prometheus.server import Exporter, Prometheus, Scrape, span_query
from apps.collectors.reading import UNREADABLE
from apps.collectors.target import SourceTarget

SAMPLES_A_REPLY = 100_000  # about 4 MB of JSON
MAX_SAMPLES = 3_000_000  # of one exporter; beyond, only some of its scrapes are read
MAX_STEPS_A_REPLY = 10_000  # Prometheus refuses 11,000
MAX_EXPORTERS = 32
MIN_TIMEOUT_S = 20

Samples = list[tuple[float, dict[str, float]]]


def read_history(target: SourceTarget, start_s: float, end_s: float) -> list[ExporterHistory]:
    """Returns the history of each of the machine's exporters. Raises PollFailed."""
    deadline = time.monotonic() + HISTORY_BUDGET_S
    span = start_s, min(end_s, time.time())
    if span[1] <= start_s:
        return []
    with closing(Prometheus(replace(target, timeout_s=max(target.timeout_s, MIN_TIMEOUT_S)))) as server:
        try:
            return [_history(server, one, span, deadline) for one in server.exporters(span)[:MAX_EXPORTERS]]
        except UNREADABLE as error:
            raise PollFailed(
                "reply", f"The source's reply cannot be read ({type(error).__name__})."
            ) from None


def _history(
    server: Prometheus, exporter: Exporter, span: tuple[float, float], deadline: float
) -> ExporterHistory:
    """Returns one exporter's history, at the times of the job that scrapes it most often."""
    jobs = {job: server.interval_s(job, span[1]) for job in server.jobs(exporter, names_of(exporter), span)}
    main, *others = sorted(jobs, key=lambda job: round(jobs[job]))
    history = _of_job(server, main, jobs[main], span, deadline)
    for job in others:
        wider = (span[0] - jobs[job], min(span[1] + jobs[job], time.time()))
        other = _of_job(server, job, jobs[job], wider, deadline)
        _add_slower_job(history.samples, other.samples, other.step_s or jobs[job])
    return history


def _of_job(
    server: Prometheus, exporter: Exporter, interval_s: float, span: tuple[float, float], deadline: float
) -> ExporterHistory:
    history = ExporterHistory(exporter.instance if exporter.is_database else "")
    selector = selector_of(exporter)
    series = max(len(server.query(*span_query(selector, span))), 1)
    samples = series * (span[1] - span[0]) / interval_s
    if samples > MAX_SAMPLES:
        history.step_s = interval_s = round(math.ceil(samples / MAX_SAMPLES) * interval_s, 3)
    converter = ScrapeConverter(exporter.is_database, interval_s)
    piece_s = min(max(SAMPLES_A_REPLY // series, 1), MAX_STEPS_A_REPLY) * interval_s
    last_s = -math.inf
    for scrapes in _pieces(server, selector, span, piece_s, history.step_s):
        if time.monotonic() > deadline:
            raise PollFailed(
                "timeout", f"Prometheus took over {HISTORY_BUDGET_S} s for the span of this run."
            )
        for t_s in sorted(t_s for t_s in scrapes if t_s > last_s):  # neighbouring pieces may share one
            history.samples.append((t_s, converter.metrics(t_s, scrapes[t_s])))
            if exporter.is_database and (waited_s := unanswered_s(scrapes[t_s])) is not None:
                # Prometheus gives up within its interval, so one hang is several scrapes in a row.
                is_same_hang = (
                    history.unanswered and history.unanswered[-1][1] >= last_s >= t_s - 1.5 * interval_s
                )
                history.unanswered.append(
                    (history.unanswered.pop()[0] if is_same_hang else t_s, t_s + waited_s)
                )
                history.samples[-1] = (t_s + waited_s, history.samples[-1][1])
            last_s = t_s
    return history


def _pieces(
    server: Prometheus, selector: str, span: tuple[float, float], piece_s: float, step_s: float | None
) -> Iterator[dict[float, Scrape]]:
    for number in range(math.ceil((span[1] - span[0]) / piece_s)):
        start_s = span[0] + number * piece_s
        end_s = min(start_s + piece_s, span[1])
        if step_s:
            yield server.steps(selector, start_s, end_s, step_s)
        else:
            yield server.scrapes(f"{selector}[{math.ceil((end_s - start_s) * 1000) + 1}ms]", end_s)


def _add_slower_job(samples: Samples, other: Samples, interval_s: float) -> None:
    """Gives each sample the metrics that only a slower job has.

    A rate is that of the span in which the sample lies. Anything else is as it was read last.
    """
    own = {name for _, metrics in samples for name in metrics}
    extras = [{name: value for name, value in metrics.items() if name not in own} for _, metrics in other]
    times_s = [t_s for t_s, _ in other]
    for t_s, metrics in samples:
        after = bisect_left(times_s, t_s)
        for index, wants_rates in ((after - 1, False), (after, True)):
            if (
                metrics
                and 0 <= index < len(other)
                and abs(times_s[index] - t_s) <= MAX_GAP_INTERVALS * interval_s
            ):
                metrics |= {
                    name: value for name, value in extras[index].items() if _is_rate(name) == wants_rates
                }


def _is_rate(name: str) -> bool:
    quantity = name.partition(":")[0]
    return quantity.endswith(("_per_s", "_latency_ms", ".queue_length")) or (
        quantity.endswith("_pct") and quantity.startswith(("cpu.", "disk.", "pressure."))
    )
