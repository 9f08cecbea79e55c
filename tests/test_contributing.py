"""The worked examples of CONTRIBUTING.md, registered as it says."""

import re
import sys
from types import ModuleType

import numpy as np

from apps.analysis.analyse import analyse
from apps.analysis.causes import explain
from apps.analysis.causes import registry as cause_registry
from apps.analysis.causes.model import Readings
from apps.analysis.model import Adjustments, RunTrace
from apps.client.inspection import inspect_paths
from apps.collectors import registry
from apps.formats import logs
from apps.formats.model import ParsedRun
from apps.formats.options import ReadOptions
from apps.formats.tools import PACKAGES
from tests.support.logs import rates
from tests.support.programs import ROOT


def example(heading, block=0):
    section = (ROOT / "CONTRIBUTING.md").read_text().partition(f"## {heading}\n")[2]
    module = ModuleType("example")
    exec(re.findall(r"```python\n(.*?)```", section, re.S)[block], vars(module))
    return module


def test_the_format(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "apps.formats.tools.redis_benchmark", example("A format"))
    monkeypatch.setattr(logs, "TOOLS", (*logs.TOOLS, example("A format", 1).TOOL))
    (log := tmp_path / "redis.txt").write_text("SET: 98039.22 requests per second, p50=0.255 msec\n")
    ((run, _),) = inspect_paths([log], ReadOptions(), "normal").runs
    assert (run["tool"], run["workload"], run["throughput"]) == ("redis-benchmark", "SET", 98039.22)


def test_a_tool_is_named_only_in_its_package_and_the_registry():
    names = re.compile("|".join(package.replace("_", "[-_ ]?") for package in PACKAGES), re.I)
    # The examples are recordings, and the tools' packages name one another where they share code.
    exempt = ("apps/formats/tools/", "apps/runs/examples/", "apps/runs/demo.py", "static/vendor/")
    sources = [
        path
        for folder in ("apps", "benchhub", "static", "templates")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".js", ".html", ".css")
        and not str(path.relative_to(ROOT)).startswith(exempt)
    ]
    assert len(sources) > 100
    assert [str(path.relative_to(ROOT)) for path in sources if names.search(path.read_text())] == []
    packages = {path.parent.name for path in (ROOT / "apps/formats/tools").glob("*/reader.py")}
    assert packages == set(PACKAGES)


def test_the_collector(monkeypatch):
    monkeypatch.setitem(sys.modules, "apps.collectors.open_files", module := example("A collector"))
    monkeypatch.setattr(registry, "KINDS", (module.KIND,))
    assert registry.open_probe("files://").poll().metrics["files.open"] > 0


def test_the_cause(monkeypatch):
    monkeypatch.setattr(cause_registry, "SUSPECTS", (*cause_registry.SUSPECTS, example("A cause").SUSPECT))
    t_s, rate = np.arange(1.0, 61), np.array(rates(1000, stalls=[(30, 35)]))
    trace = RunTrace.of(ParsedRun("sysbench", series={"t_s": t_s, "throughput": rate}))
    readings = Readings("db1", "", t_s, {"files.used_pct": np.where(rate > 0, 40.0, 100.0)})
    (found,) = explain.explain(trace, analyse(trace, Adjustments()).findings, [readings])
    assert [cause.cause for cause in found.causes] == ["open-files"]
