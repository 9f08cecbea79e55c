"""Works out a column's role, unit and statistic from its header."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from apps.formats.tables.units import RATE_WORDS, SECONDS_IN, SIZE_UNITS, is_rate, unit_named


class ColumnRole(Enum):
    VARIANT = auto()
    WORKLOAD = auto()
    CONCURRENCY = auto()
    RATE = auto()
    LATENCY = auto()
    DURATION = auto()
    OTHER_MEASURE = auto()  # any other result whose better direction is known
    QUERY = auto()
    OTHER = auto()


MEASURES = (ColumnRole.RATE, ColumnRole.LATENCY, ColumnRole.DURATION, ColumnRole.OTHER_MEASURE)


@dataclass(frozen=True)
class ColumnHeader:
    text: str
    key: str  # as a label or a measure is named: "Time (s)" is `time_s`
    stem: str  # the key without its unit
    role: ColumnRole = ColumnRole.OTHER
    unit: str | None = None
    lower_is_better: bool = False
    scale: float = 1.0
    statistic: str | None = None  # of a latency: avg, max, p95
    # The lowest rank is the table's main measure. None is never chosen unasked.
    rank: int | None = None


WORKERS = (
    r"threads?|thds|thr|clients?|connections?|conns?|users|virtual_users|vus?|workers|terminals|sessions"
)
_CONCURRENCY = re.compile(
    rf"(?:(?:num|number|no|nr|n)_?(?:of_)?|concurrent_)?(?:{WORKERS}|concurrency)(?:_count)?"
)
_WORKLOAD = re.compile(r"(?:workload|test|benchmark|query|table|script|operation|metric)(?:_name)?")
_QUERY = re.compile(r"q(?:uery)?_?\d+[a-z]?(?:_\d+)?")
_PERCENTILE = re.compile(
    r"(?:^|_)(?:(?:p|pct|percentile)_?(\d{1,4}(?:_\d{1,2})?)(?:th)?|(\d\d(?:_\d{1,2})?)_?(?:th|p|pct|percentile))(?:_|$)"
)
# In `latency_95` the number is a percentile. In `latency_16` it is more likely a count of threads.
_BARE_PERCENTILE = re.compile(r"(?:^|_)(50|75|9[058]|99(?:_?9{1,2})?)(?:_|$)")
_STATISTICS = {"avg": "avg", "average": "avg", "mean": "avg", "median": "p50", "min": "min", "minimum": "min"}
_STATISTICS |= {"max": "max", "maximum": "max"} | dict.fromkeys(("stddev", "stdev", "std", "sd"), "stddev")
# Words that make a setting of what would be a result: `target_tps`, `warmup_s`.
_SETTING = re.compile(
    r"(?:^|_)(?:target|limit|requested|offered|planned|expected|warm_?up|ramp_?up|timeout|interval|think|sleep"
    r"|delay|start|started|timestamp|epoch|end|finished|injected|network|change|diff|delta|ratio|speedup|vs"
    r"|gain|improvement|increase|decrease)(?:_|$)"
)
_BAD_EVENT = re.compile(
    r"(?:^|_)(?:err|errors?|fail(?:ed|ures?)|reconn(?:ects)?|retries|deadlocks|aborts)(?:_|$)"
)
_SPREAD = re.compile(r"(?:^|_)(?:stddev|stdev|std|sd|variance|cv|ci|stderr)(?:_|$)")
_LATENCY = re.compile(r"(?:^|_)(?:lat|latency|latencies|response|resp|rt)(?:_|$)")
_DURATION = re.compile(r"(?:^|_)(?:time|elapsed|duration|runtime|walltime)(?:_|$)")
_COUNT = re.compile(r"(?:total_)?(?:requests|transactions|queries|events|operations)")
_SIZE = re.compile(r"(?:(?:compressed|disk|final)_)?size(?:_on_disk)?|disk_(?:usage|used)|written|rss")
_THOUSANDS = re.compile(r"k|thousands?|in thousands|[x\u00d7] ?1[,. ]?000|'?000s?")
_PER_PERIOD = re.compile(
    r"(?<![a-z])(?:([a-z]+)_per_([a-z]+)|(ops|req|requests|rows|queries|transactions|mi?b)_(?:s|sec))(?=_|$)"
)
# A share of a rate is not the run's throughput, and a running mean hides every stall.
_DERIVED = re.compile(
    r"(?:^|_)(?:pct|percent|rel|relative|cum|cumulative|normali[sz]ed|per_(?:thread|client|core|node))(?:_|$)"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


def snake_case(text: str) -> str:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", text).replace("µ", "u").replace("μ", "u")
    text = re.sub(
        r"/\s?(?=(?:s|sec|second|min|minute|h|hour)\b)", " per ", text.lower().replace("%", " pct ")
    )
    return re.sub(r"[\W_]+", "_", text).strip("_")


@lru_cache(maxsize=4096)
def describe(text: str) -> ColumnHeader:
    key = snake_case(text[:200])
    stem, unit = _split_unit(text[:200])
    header = ColumnHeader(text, key, stem, unit=unit)
    if any(_THOUSANDS.fullmatch(part.strip().lower()) for part in _BRACKETS.findall(text[:200])):
        header = replace(header, scale=1000.0)
    if key in ("variant", "variant_name"):
        return replace(header, role=ColumnRole.VARIANT)
    if _CONCURRENCY.fullmatch(snake_case(_BRACKETS.sub("", text[:200]))):
        return replace(header, role=ColumnRole.CONCURRENCY)
    if _WORKLOAD.fullmatch(key):
        return replace(header, role=ColumnRole.WORKLOAD)
    if _QUERY.fullmatch(stem):
        return replace(header, role=ColumnRole.QUERY, lower_is_better=True)
    return header if _SETTING.search(key) else _as_measure(header)


def _split_unit(text: str) -> tuple[str, str | None]:
    for bracket in _BRACKETS.finditer(text):
        parts = bracket[1].split(",")  # as in "lat (ms,95%)"
        for part in parts:
            if unit := unit_named(part):
                rest = " ".join(other for other in parts if other is not part)
                stem = snake_case(f"{text[: bracket.start()]} {rest} {text[bracket.end() :]}")
                # In "latency (min)" and "tps (min)" it is the minimum.
                if unit != "min" or (_DURATION.search(stem) and not _LATENCY.search(stem)):
                    return stem, unit
    key = snake_case(text)
    if (per := _PER_PERIOD.search(key)) and (unit := unit_named(f"{per[1] or per[3]}/{per[2] or 's'}")):
        return key, unit
    words = key.split("_")
    if rate := next((RATE_WORDS[word] for word in words if word in RATE_WORDS), None):
        return key, rate
    for index in reversed(range(len(words))):
        word, is_last = words[index], index == len(words) - 1
        unit = unit_named(word) if word not in ("min", "b", "h") and (is_last or len(word) > 1) else None
        if word == "min" and is_last and _DURATION.search(key) and not _LATENCY.search(key):
            unit = "min"
        if unit and not (unit == "%" and index and words[index - 1].isdigit()):
            return "_".join(words[:index] + words[index + 1 :]).removesuffix("_in"), unit
    return key, None


def _statistic(stem: str) -> str | None:
    named = next((_STATISTICS[word] for word in stem.split("_") if word in _STATISTICS), None)
    bare = _BARE_PERCENTILE.search(stem) if _LATENCY.search(stem) and not named else None
    if match := _PERCENTILE.search(stem) or bare:
        digits = (match[1] or match[2]).replace("_", ".")
        if digits.isdigit() and len(digits) > 2 and digits != "100":
            digits = f"{digits[:2]}.{digits[2:]}"  # p999
        return f"p{float(digits):g}"
    return named


def names_statistic(header: ColumnHeader) -> bool:
    """Returns whether the header names a statistic, as `avg_latency` does and `latency` does not."""
    return _statistic(header.stem) is not None


def _as_measure(header: ColumnHeader) -> ColumnHeader:
    stem, unit = header.stem, header.unit
    statistic = _statistic(stem)
    is_timed = unit is None or unit in SECONDS_IN
    is_bare_statistic = statistic and (
        _PERCENTILE.fullmatch(stem.removesuffix("_percentile"))
        or (stem in _STATISTICS and unit in ("ms", "us"))
    )
    if is_timed and (_LATENCY.search(stem) or is_bare_statistic):
        rank = {None: 5, "avg": 5, "p95": 6, "p99": 7, "p50": 8}.get(statistic, 9)
        return replace(
            header, role=ColumnRole.LATENCY, lower_is_better=True, statistic=statistic or "avg", rank=rank
        )
    if _BAD_EVENT.search(stem) or _SPREAD.search(stem):
        return replace(header, role=ColumnRole.OTHER_MEASURE, unit=unit or "", lower_is_better=True)
    is_typical = statistic in (None, "avg", "p50")
    if (unit and is_rate(unit)) or (unit is None and "throughput" in stem.split("_")):
        if _DERIVED.search(stem):
            return replace(header, role=ColumnRole.OTHER_MEASURE, unit="")
        rank = 0 if "throughput" in stem or unit in ("tps", "NOPM", "tpmC") else 1 if unit == "qps" else 2
        return replace(header, role=ColumnRole.RATE, rank=rank if is_typical else 3)
    if unit in SECONDS_IN or (unit is None and _DURATION.search(stem)):
        header = header if stem else replace(header, key=f"time_{unit}")
        return replace(header, role=ColumnRole.DURATION, lower_is_better=True, rank=4 if is_typical else 9)
    if unit in SIZE_UNITS and _SIZE.fullmatch(stem):
        return replace(header, role=ColumnRole.OTHER_MEASURE, lower_is_better=True, rank=10)
    if _COUNT.fullmatch(header.key):
        return replace(header, role=ColumnRole.OTHER_MEASURE, unit=header.key.removeprefix("total_"))
    return header
