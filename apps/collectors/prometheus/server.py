"""Asks a Prometheus server for the samples of one machine's exporters."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import Any

import orjson

from apps.collectors.model import PollFailed
from apps.collectors.target import SourceTarget
from apps.collectors.web_page import WebPage, check_status

NODE, MYSQL = "node_memory_MemTotal_bytes", "mysql_up"  # by these an exporter is known
DEFAULT_INTERVAL_S = 60  # Prometheus's default
INTERVAL_LOOKBACK_S = 300
MAX_LISTED = 10
MAX_JOBS = 8

Labels = dict[str, str]
Scrape = list[tuple[str, Labels, float]]


@dataclass(frozen=True)
class Exporter:
    instance: str
    job: str
    is_database: bool

    def selector(self, names: str, of_any_job: bool = False) -> str:
        # A JSON string is also one of PromQL, so no label can end it.
        name, instance, job = (
            json.dumps(text, ensure_ascii=False) for text in (names, self.instance, self.job)
        )
        return f"{{__name__=~{name},instance={instance}{'' if of_any_job else f',job={job}'}}}"


class Prometheus:
    def __init__(self, target: SourceTarget) -> None:
        self._target = target
        self._pages = {
            route: WebPage(replace(target, path=f"{target.path}/api/v1/{route}"), "", "application/json")
            for route in ("query", "query_range")
        }

    def close(self) -> None:
        for page in self._pages.values():
            page.close()

    def exporters(self, span: tuple[float, float] | None = None) -> list[Exporter]:
        """Returns the chosen machine's exporters that are scraped now, or were in that span."""
        chosen = self._target.options.get("target", "")
        pattern = (
            "|".join(f"{re.escape(name.strip())}(:[0-9]+)?" for name in chosen.split(",")) if chosen else ".+"
        )
        selector = f'{{__name__=~"{NODE}|{MYSQL}",instance=~{json.dumps(pattern, ensure_ascii=False)}}}'
        series = self.query(*span_query(selector, span)) if span else self.query(selector)
        by_exporter = {(one["metric"]["instance"], one["metric"]["__name__"] == MYSQL): one for one in series}
        found = [
            Exporter(instance, one["metric"].get("job", ""), is_database)
            for (instance, is_database), one in sorted(by_exporter.items())
        ]
        machines = {re.sub(r":\d+$", "", one.instance) for one in found}
        if sum(not one.is_database for one in found) > 1 or (len(machines) > 1 and not chosen):
            names = sorted({one.instance for one in found})
            raise PollFailed(
                "reply",
                f"{self._target.address} has several machines: {', '.join(names[:MAX_LISTED])}"
                f"{' and more' if len(names) > MAX_LISTED else ''}.",
                "Set the option `target` to the one that is this host.",
            )
        return found

    def jobs(self, exporter: Exporter, names: str, span: tuple[float, float] | None = None) -> list[Exporter]:
        """Returns the exporter under each job that scrapes these names, the job with the most first."""
        selector = exporter.selector(names, of_any_job=True)
        expression, at_s = span_query(selector, span) if span else (selector, None)
        counts = {
            one["metric"].get("job", ""): float(one["value"][1])
            for one in self.query(f"count by (job) ({expression})", at_s)
        }
        jobs = sorted(counts, key=lambda job: (-counts[job], job))[:MAX_JOBS]
        return [replace(exporter, job=job) for job in jobs] or [exporter]

    def interval_s(self, exporter: Exporter, at_s: float | None = None) -> float:
        t_s = sorted(self.scrapes(f"{exporter.selector('up')}[{INTERVAL_LOOKBACK_S}s]", at_s))
        return median(b - a for a, b in pairwise(t_s)) if len(t_s) > 1 else DEFAULT_INTERVAL_S

    def query(self, expression: str, at_s: float | None = None) -> list[Any]:
        return self._ask("query", {"query": expression, **({} if at_s is None else {"time": f"{at_s:.3f}"})})

    def scrapes(self, range_selector: str, at_s: float | None = None) -> dict[float, Scrape]:
        """Returns the raw samples by time. A range query's steps would repeat old ones and hide the gaps."""
        return _by_time(self.query(range_selector, at_s))

    def steps(self, selector: str, start_s: float, end_s: float, step_s: float) -> dict[float, Scrape]:
        times = {"start": f"{start_s:.3f}", "end": f"{end_s:.3f}", "step": f"{step_s:.3f}"}
        return _by_time(self._ask("query_range", {"query": selector, **times}))

    def _ask(self, route: str, parameters: dict[str, str]) -> list[Any]:
        status, text = self._pages[route].fetch(list(parameters.items()))
        if status in (400, 422, 503):
            raise PollFailed(
                "reply", f"{self._target.address} refused the query or aborted it (HTTP {status})."
            )
        check_status(self._target, status)
        try:
            return list(orjson.loads(text)["data"]["result"])
        except (ValueError, LookupError, TypeError):
            raise PollFailed(
                "reply", f"{self._target.address} answers, but not as Prometheus does."
            ) from None


def span_query(selector: str, span: tuple[float, float]) -> tuple[str, float]:
    """Returns a query, and its time, for every series that has a sample in the span."""
    return f"last_over_time({selector}[{math.ceil(span[1] - span[0])}s])", span[1]


def _by_time(series: list[Any]) -> dict[float, Scrape]:
    scrapes: dict[float, Scrape] = defaultdict(list)
    for one in series:
        name = one["metric"]["__name__"]
        for t_s, value in one["values"]:
            scrapes[float(t_s)].append((name, one["metric"], float(value)))
    return scrapes
