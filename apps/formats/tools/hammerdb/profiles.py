"""The time profiles: xtprof's report, the same as a job's JSON, and the older etprof's lines."""

from apps.formats.model import Operation
from apps.formats.scanning.lines import pattern, to_float

PROCEDURES = ("NEWORD", "PAYMENT", "OSTAT", "DELIVERY", "SLEV")
_PROCEDURE = f"((?i:{'|'.join(PROCEDURES)}))"
_BLOCK = pattern(r"(?:SUMMARY OF (\d{1,6}) ACTIVE VIRTUAL USERS|VIRTUAL USER \d+) : .*TIME : (\d{1,12})ms")
_HEADING = pattern(rf'^(?:PROC: |"){_PROCEDURE}(?:$|": ?\{{$)')
_STAT = pattern(r"(CALLS|MIN|AVG|MAX|P\d\d): (\d{1,12}(?:\.\d{1,9})?)(?=ms| ?MIN)")
_JSON_STAT = pattern(r'^"(calls|elapsed|min|avg|max|p\d\d)(?:_ms)?": "?(\d{1,12}(?:\.\d{1,9})?)"?,$')
# In microseconds, and of one virtual user.
_ET_WINDOW = pattern(rf"^\|{_PROCEDURE}\|MIN-(\d{{1,12}})\|.*\|MAX-(\d{{1,12}})\|SAMPLES")
_ET_TOTAL = pattern(rf"^\|{_PROCEDURE} ?\| ?\d+\| ?<N>%\| ?(\d{{1,12}})\| ?\d+\| ?(\d{{1,15}})\|")


class TimeProfile:
    def __init__(self) -> None:
        self.users: int | None = None
        self._blocks = 0
        self._elapsed_ms: float | None = None
        self._stats: dict[str, dict[str, float]] = {}
        self._current: dict[str, float] | None = None

    def __bool__(self) -> bool:
        return bool(self._stats)

    def read(self, text: str) -> bool:
        """Whether the line is part of a profile."""
        text = text.lstrip("> ")
        if "ELAPSED TIME" in text and (block := _BLOCK.search(text)):
            # Each virtual user has a block, and the summary of them all is the last.
            self._stats, self._current, self._blocks = {}, None, self._blocks + 1
            self.users, self._elapsed_ms = int(block[1]) if block[1] else None, float(block[2])
        elif heading := _HEADING.match(text):
            self._current = self._stats[heading[1].upper()] = {}
        elif self._current is not None and text.startswith(("CALLS: ", "P99: ")):
            self._current |= {name.lower(): float(value) for name, value in _STAT.findall(text)}
        elif self._current is not None and (stat := _JSON_STAT.match(text)):
            self._current[stat[1]] = float(stat[2])
        elif window := _ET_WINDOW.match(text):
            known = self._stats.setdefault(window[1].upper(), {})
            least_ms, most_ms = (to_float(value) / 1000 for value in window.groups()[1:])
            known |= {
                "min": min(known.get("min", least_ms), least_ms),
                "max": max(known.get("max", 0), most_ms),
            }
        elif (total := _ET_TOTAL.match(text)) and int(total[2]):
            mean_ms = round(int(total[3]) / int(total[2]) / 1000, 3)
            self._stats.setdefault(total[1].upper(), {})["avg"] = mean_ms
        else:
            return False
        return True

    def operations(self) -> tuple[Operation, ...]:
        if self._blocks > 1 and self.users is None:  # it stops before the summary
            return ()
        return tuple(self._operation(name) for name in PROCEDURES if self._stats.get(name))

    def _operation(self, name: str) -> Operation:
        latency_ms = dict(self._stats[name])
        calls, elapsed_ms = latency_ms.pop("calls", None), latency_ms.pop("elapsed", self._elapsed_ms)
        # A job's JSON may give one virtual user's calls, or the median of them.
        if not self._blocks:
            calls = None
        rate = round(60_000 * calls / elapsed_ms, 3) if calls is not None and elapsed_ms else None
        return Operation(name, calls, rate, None if rate is None else "tpm", latency_ms)
