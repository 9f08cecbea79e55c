"""The summary that pgbench writes to standard output."""

from dataclasses import dataclass, field

from apps.formats.model import Measure, Operation, Statement
from apps.formats.scanning.lines import pattern, to_float
from apps.formats.tools.pgbench.command import script_name

_COUNT = r"\d{1,18}(?!\d)"
_END = r"(?: ?(?:#|--|//|<-).*)?$"  # people write remarks beside the lines
_STATS = tuple(
    pattern(expression)
    for expression in (
        rf"^number of clients: (?P<clients>{_COUNT}){_END}",
        rf"^duration: (?P<planned_s>{_COUNT}) s",
        rf"^number of transactions actually processed: (?P<transactions>{_COUNT})"
        rf"(?:/(?P<planned>{_COUNT}))?{_END}",
        rf"^number of failed transactions: (?P<failed>{_COUNT}) \(",
        rf"^number of serialization failures: (?P<serialization_failures>{_COUNT}) \(",
        rf"^number of deadlock failures: (?P<deadlock_failures>{_COUNT}) \(",
        rf"^number of other failures: (?P<other_failures>{_COUNT}) \(",
        rf"^number of transactions retried: (?P<retried>{_COUNT}) \(",
        rf"^total number of retries: (?P<retries>{_COUNT}){_END}",
        rf"^number of transactions skipped: (?P<skipped>{_COUNT}) \(",
        rf"^number of transactions above the (?P<limit_ms><N>) ms latency limit: (?P<late>{_COUNT})[/ ]",
        r"^latency average ?[:=] (?P<latency_avg_ms><N?>) ms",
        r"^latency stddev ?[:=] (?P<latency_stddev_ms><N?>) ms",
        r"^rate limit schedule lag: avg (?P<lag_avg_ms><N?>) \(max (?P<lag_max_ms><N?>)\) ms",
        r"^initial connection time = (?P<initial_connection_ms><N>) ms",
        r"^average connection time = (?P<connection_avg_ms><N?>) ms",
        r"\btps = (?P<tps_including_connections><N?>) \(including connections establishing\)",
        r"\btps = (?P<tps><N?>) \((?:excluding connections establishing|without initial connection time"
        r"|including reconnection times)\)",
    )
)
_ANY_STAT = pattern("|".join(expression.pattern for expression in _STATS))
_OPTION_NAMES = {
    "transaction type": "transaction-type",
    "scaling factor": "scale",
    "query mode": "protocol",
    "number of threads": "jobs",
    "maximum number of tries": "max-tries",
    "number of transactions per client": "transactions-per-client",
    "partition method": "partition-method",
    "partitions": "partitions",
}
_OPTION = pattern(rf"^({'|'.join(_OPTION_NAMES)}): (.+?)(?: #.*)?$")
LOOKS_LIKE_STAT = pattern(
    r"^(?:tps =|latency (?:average|stddev)|number of (?:clients|failed transactions|transactions actually))"
)
_SCRIPT = pattern(r"^SQL script \d+(?:, weight (?P<weight>\d{1,12}))?: (?P<name>.+)")
_SCRIPT_WEIGHT = pattern(r"^- weight ?[:=] (\d{1,12})")
_SCRIPT_TPS = pattern(r"^- .*\btps = (<N>)\)")
_SCRIPT_COUNT = pattern(rf"^- ({_COUNT}) transactions \(")
_SCRIPT_FAILED = pattern(rf"^- number of failed transactions: ({_COUNT}) \(")
_SCRIPT_LATENCY = pattern(r"^- latency average ?[:=] (<N>) ms")
_STATEMENTS = pattern(r"^(?:- )?statement latencies in milliseconds(.*):$")
_STATEMENT = tuple(
    pattern(r"^(\d{1,12}[.,]\d{3,6})" + r" (\d{1,18})" * counts + " (.+)") for counts in range(3)
)

_COUNTED = ("failed", "serialization_failures", "deadlock_failures", "other_failures")
_MEASURES = {
    "transactions": ("count", False),
    "tps_including_connections": ("tps", False),
    **dict.fromkeys((*_COUNTED, "retried", "retries", "skipped", "late"), ("count", True)),
    **dict.fromkeys(("lag_avg_ms", "lag_max_ms", "initial_connection_ms", "connection_avg_ms"), ("ms", True)),
}


@dataclass
class Script:
    printed_name: str
    weight: int = 1
    measures: dict[str, Measure] = field(default_factory=dict)
    count: float | None = None
    failed: float | None = None

    @property
    def operation(self) -> Operation:
        tps, average = self.measures.get("tps"), self.measures.get("latency_avg_ms")
        latency_ms = {"avg": average.value} if average else {}
        return Operation(self.name, self.count, tps.value if tps else None, "tps", latency_ms, self.failed)

    @property
    def name(self) -> str:
        return script_name(self.printed_name) or self.printed_name


def read_line(text: str) -> tuple[dict[str, float], dict[str, str]]:
    """Returns the numbers and the options on a line about the whole run.

    A number that was printed as NaN is kept as NaN.
    """
    if option := _OPTION.match(text):
        return {}, {_OPTION_NAMES[option[1]]: option[2]}
    for expression in _STATS if "tps = " in text or _ANY_STAT.match(text) else ():
        if match := expression.search(text):
            return {name: to_float(value) for name, value in match.groupdict().items() if value}, {}
    return {}, {}


@dataclass
class PgbenchSummary:
    stats: dict[str, float] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    scripts: list[Script] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    _statement_counts: int | None = None  # the integer columns between a latency and its SQL

    def __bool__(self) -> bool:
        """Whether it is pgbench's own.

        A script may print the settings too, but not the results or the transaction type.
        """
        has_results = not self.stats.keys().isdisjoint(("transactions", "tps", "tps_including_connections"))
        return has_results or {"transaction-type", "scale"} <= self.options.keys()

    def get(self, name: str) -> float | None:
        value = self.stats.get(name)
        return value if value == value else None

    @property
    def old_tps(self) -> float | None:
        return self.get("tps_including_connections")

    @property
    def elapsed_s(self) -> float | None:
        """The time that passed.

        `duration` is what was asked for, and a stall or an error makes the two differ.
        """
        transactions, tps = self.get("transactions"), self.old_tps or self.get("tps")
        if not transactions or not tps:
            return None
        return round(transactions / tps + (self.get("initial_connection_ms") or 0) / 1000, 3)

    @property
    def workload(self) -> str | None:
        if len(self.scripts) > 1:
            return "+".join(s.name + (f"@{s.weight}" if s.weight != 1 else "") for s in self.scripts)
        return script_name(self.options.get("transaction-type", "-"))

    @property
    def measures(self) -> dict[str, Measure]:
        values = {name: self.get(name) for name in _MEASURES}
        measures = {
            name: Measure(value, *_MEASURES[name]) for name, value in values.items() if value is not None
        }
        for number, script in enumerate(self.scripts, 1):
            measures |= {f"script_{number}_{name}": measure for name, measure in script.measures.items()}
        return measures

    @property
    def operations(self) -> tuple[Operation, ...]:
        """The scripts, if there are several; and the statements that go to the server."""
        scripts = [script.operation for script in self.scripts] if self.scripts[1:] else []
        statements = [
            Operation(one.sql, latency_ms={"avg": one.latency_ms}, errors=one.failures, is_statement=True)
            for one in self.statements
            if not one.sql.startswith("\\")
        ]
        return (*scripts, *statements)

    def read_detail(self, text: str) -> bool:
        """Whether the line belongs to the blocks on single scripts and statements."""
        if script := _SCRIPT.match(text):
            self.scripts.append(Script(script["name"], int(script["weight"] or 1)))
            self._statement_counts = None
        elif heading := _STATEMENTS.match(text):
            self._statement_counts = ("failures" in heading[1]) + ("retries" in heading[1])
        elif self.scripts and text.startswith("- "):
            self._read_script_stat(self.scripts[-1], text)
        elif self._statement_counts is not None and (row := _STATEMENT[self._statement_counts].match(text)):
            latency, *counts, sql = row.groups()
            name = self.scripts[-1].name if self.scripts else None
            self.statements.append(Statement(name, sql, to_float(latency), *map(int, counts)))
        else:
            return False
        return True

    @staticmethod
    def _read_script_stat(script: Script, text: str) -> None:
        if count := _SCRIPT_COUNT.match(text):
            script.count = float(count[1])
        if failed := _SCRIPT_FAILED.match(text):
            script.failed = float(failed[1])
        elif weight := _SCRIPT_WEIGHT.match(text):
            script.weight = int(weight[1])
        elif tps := _SCRIPT_TPS.match(text):
            script.measures["tps"] = Measure(to_float(tps[1]), "tps")
        elif latency := _SCRIPT_LATENCY.match(text):
            script.measures["latency_avg_ms"] = Measure(to_float(latency[1]), "ms", lower_is_better=True)
