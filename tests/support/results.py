"""Analysed runs with chosen results, written straight to the database: far quicker than an import."""

import random
import uuid
from datetime import UTC, datetime, timedelta

from apps.analysis.analyse import ANALYSIS_VERSION
from apps.runs.experiments import refresh_totals
from apps.runs.models import Experiment, Run, Upload

FIRST_NIGHT = datetime(2026, 1, 1, 2, tzinfo=UTC)
LENGTH_S = 600.0


def night(number):
    return FIRST_NIGHT + timedelta(days=number)


class Results:
    def __init__(self, slug="study", noise=0.005, seed=0):
        self.experiment = Experiment.objects.get_or_create(slug=slug)[0]
        self.upload = Upload.objects.create(status="imported")
        self.noise, self.random = noise, random.Random(seed)

    def add(self, variant, level=1000, loads=(8,), repeats=3, **fields):
        """`level` is a throughput, or one for each of `loads`."""
        levels = level if isinstance(level, list) else [level] * len(loads)
        runs = Run.objects.bulk_create(
            self.run(variant, mean, load, **fields)
            for load, mean in zip(loads, levels, strict=True)
            for _ in range(repeats)
        )
        refresh_totals([self.experiment.pk])
        return runs

    def nightly(self, levels, first=0, offset=0.0, variant="main", **fields):
        """A commit and a batch a night."""
        for number, level in enumerate(levels, first):
            labels = {"commit": f"c{number:03}", "branch": "main"}
            luck = self.random.lognormvariate(0, offset)
            self.add(
                variant, level * luck, labels=labels, batch=f"n{number}", started_at=night(number), **fields
            )

    def run(self, variant, level, load, p95=10.0, stalls=0, failed=0, **fields):
        tps = level * self.random.lognormvariate(0, self.noise)
        values = {
            "tool": "sysbench",
            "complete": True,
            "duration_s": LENGTH_S,
            "throughput": tps,
            "steady_throughput": tps,
            "throughput_unit": "tps",
            "main_measure": "throughput",
            "latency_ms": {"p95": p95 * self.random.lognormvariate(0, self.noise)} if p95 else {},
            "measures": {
                "transactions": {"value": tps * LENGTH_S, "unit": "count", "lower_is_better": False},
                "errors": {"value": failed, "unit": "count", "lower_is_better": True},
            },
            "steady": {"start_s": 0, "end_s": LENGTH_S, "throughput": tps, "warmup_s": 0, "reached": True},
            "stability": {
                "stalls": stalls,
                "stalled_share": 4 * stalls / LENGTH_S,
                "longest_stall_s": 4.0 if stalls else 0.0,
                "cv": 0.01,
                "p1": tps,
                "p5": tps,
                "rate_met": None,
                "interval_s": 1.0,
                "shortest_visible_stall_s": 1.0,
            },
        }
        identity = uuid.uuid4().hex
        return Run(
            experiment=self.experiment,
            upload=self.upload,
            variant=variant,
            concurrency=load,
            as_read={"concurrency": load},
            digest=identity,
            identity=identity,
            parser_version=1,
            analysis_version=ANALYSIS_VERSION,
            judged=True,
            **values | fields,
        )
