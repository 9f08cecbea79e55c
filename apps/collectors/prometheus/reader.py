"""Reads prometheus+http:// and +https:// sources: the newest scrape of one machine."""

import math

from apps.collectors.model import PollFailed
from apps.collectors.prometheus.scrapes import MAX_GAP_INTERVALS, ScrapeConverter, names_of, selector_of
from apps.collectors.prometheus.server import Exporter, Prometheus
from apps.collectors.reading import RawReading
from apps.collectors.target import SourceTarget

SEVERAL_DATABASES = "The host has several mysqld_exporters, so their metrics are shown only with runs."


class PrometheusReader:
    def __init__(self, target: SourceTarget) -> None:
        self._target = target
        self._server = Prometheus(target)
        self._intervals_s: dict[Exporter, float] = {}

    def read(self) -> RawReading:
        """Reads the newest scrape.

        Rates are worked out from the last two scrapes, and so are given as gauges.
        """
        reading, exporters = RawReading(), self._server.exporters()
        if sum(one.is_database for one in exporters) > 1:
            exporters = [one for one in exporters if not one.is_database]
            reading.warnings.append(SEVERAL_DATABASES)
        for exporter in exporters:
            try:
                metrics = self._of_all_jobs(exporter)
            except PollFailed as failure:
                if failure.kind != "reply":
                    raise
                reading.leave_out(f"The metrics of {exporter.instance}", failure.detail)
                continue
            reading.gauges |= metrics
            if not metrics:
                reading.warnings.append(f"Prometheus's last scrape of {exporter.instance} gave nothing.")
        if not reading.gauges:
            raise PollFailed(
                "reply",
                " ".join(reading.warnings)
                or f"{self._target.address} has no recent metrics of node_exporter or mysqld_exporter"
                f"{' for that target' if 'target' in self._target.options else ''}.",
                "The option `target` is the `instance` label, with or without its port.",
            )
        return reading

    def read_slow(self) -> RawReading:
        return RawReading()

    def close(self) -> None:
        self._intervals_s.clear()
        self._server.close()

    def _of_all_jobs(self, exporter: Exporter) -> dict[str, float]:
        """Returns the exporter's newest metrics, each from the most frequent job that has it."""
        found = [self._newest(job) for job in self._server.jobs(exporter, names_of(exporter))]
        ranked = sorted(found, key=lambda one: round(one[0]))
        return {name: value for _, metrics in reversed(ranked) for name, value in metrics.items()}

    def _newest(self, exporter: Exporter) -> tuple[float, dict[str, float]]:
        """Returns one job's scrape interval and its newest metrics."""
        interval_s = self._intervals_s.pop(exporter, None) or self._server.interval_s(exporter)
        scrapes = self._server.scrapes(
            f"{selector_of(exporter)}[{math.ceil(MAX_GAP_INTERVALS * interval_s) + 1}s]"
        )
        if 2 <= len(scrapes) <= 4:  # otherwise the interval is another by now
            self._intervals_s[exporter] = interval_s
        converter = ScrapeConverter(exporter.is_database, interval_s)
        converted = [converter.metrics(t_s, scrapes[t_s]) for t_s in sorted(scrapes)[-2:]]
        return interval_s, converted[-1] if converted else {}
