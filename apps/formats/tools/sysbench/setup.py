"""What sysbench says about a test before it starts."""

from dataclasses import dataclass, field

from apps.formats.scanning.lines import pattern, to_float

# A workload, and a line that only it prints. Named groups are options, under their usual names.
_LINES = (
    (None, r"^Target transaction rate: (?P<rate>\d{1,12})/sec"),
    (None, r"^Report intermediate results every (?P<report_interval>\d{1,9}) second"),
    (None, r"^Warmup time: (?P<warmup_time>\d{1,9})s"),
    ("cpu", r"^(?:Prime numbers limit|Maximum prime number checked in CPU test): (?P<cpu_max_prime>\d+)"),
    ("cpu", r"^Doing CPU performance benchmark"),
    ("memory", r"^(?:Running memory speed test|Doing memory operations speed test)"),
    ("memory", r"^(?:Memory )?block size: (?P<memory_block_size>\d+\w+)$"),
    ("memory", r"^(?:operation|Memory operations type): (?P<memory_oper>read|write|none)$"),
    ("memory", r"^(?:scope|Memory scope type): (?P<memory_scope>global|local)$"),
    ("fileio", r"^Extra file open flags: (?P<file_extra_flags>.+)"),
    ("fileio", r"^(?P<file_total_size>[\d.]+\w+) total file size"),
    ("fileio", r"^Block size (?P<file_block_size>[\d.]+\w+)$"),
    ("threads", r"^Doing thread subsystem performance test"),
    ("mutex", r"^Doing mutex performance test"),
    ("oltp", r"^Doing OLTP test"),
    ("oltp", r"^Running (?P<oltp_test_mode>simple|mixed|non-transactional) OLTP test"),
)
_PATTERNS = tuple((workload, pattern(expression)) for workload, expression in _LINES)
_ANY_LINE = pattern("|".join(expression for _, expression in _LINES))
_FIXED_OPTIONS = {
    "Doing sequential write (creation) test": ("file-test-mode", "seqwr"),
    "Doing sequential rewrite test": ("file-test-mode", "seqrewr"),
    "Doing sequential read test": ("file-test-mode", "seqrd"),
    "Doing random read test": ("file-test-mode", "rndrd"),
    "Doing random write test": ("file-test-mode", "rndwr"),
    "Doing random r/w test": ("file-test-mode", "rndrw"),
    "Doing read-only test": ("oltp-read-only", "on"),
}


@dataclass
class Setup:
    workload: str | None = None
    options: dict[str, str] = field(default_factory=dict)

    def read(self, text: str) -> None:
        if text in _FIXED_OPTIONS:
            name, value = _FIXED_OPTIONS[text]
            self.options[name] = value
        for workload, expression in _PATTERNS if _ANY_LINE.match(text) else ():
            if match := expression.match(text):
                self.workload = self.workload or workload
                self.options |= {name.replace("_", "-"): value for name, value in match.groupdict().items()}
                return

    def number(self, option: str) -> float | None:
        return to_float(self.options[option]) if option in self.options else None
