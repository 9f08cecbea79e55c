"""The one place that decides what an audience sees of a run's text, and of options and settings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from string import ascii_uppercase
from typing import Any

from apps.formats.disclosure import settings
from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.messages import understood_error, without_quotations
from apps.formats.disclosure.statements import statement_outline
from apps.formats.logs import TOOLS

HIDDEN = "hidden"
HOST, WORKLOAD = "host", "workload"
LINK_WARNING = "Reading this run's files gave a warning."
# What may stand before a dot in a setting's name. Anything else there may be the host that has the setting.
_NAMESPACE = re.compile(
    r"client|mysql\w*|mariadb\w*|ndb\w*|vm|kernel|cpu|mem|disk|net|fs|pg_[a-z_]+|auto_explain|validate_password"
    r"|evs|gcache|gcs|gmcast|pc|repl|cert|socket|ist"
)


class Screen:
    """Hides what an audience may not see of the text that came from files.

    So runs that differ in a hidden value are still told apart, and nothing of the value shows.
    """

    def __init__(self, audience: Audience, lettered: bool = False) -> None:
        self.audience = audience
        self.shows_all = audience is Audience.UPLOADER
        self.stand_ins: dict[str, dict[str, str]] = defaultdict(dict)  # by name, then by value
        self._lettered = lettered
        # The runs of an experiment have nearly all their text in common.
        self._cache: dict[tuple[Any, ...], Any] = {}

    def run_fields(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """Returns screened values for those fields of a stored run that hold a file's text.

        Absent fields stay absent.
        """
        if self.shows_all:
            return {}
        tool, command_line = run["tool"], run["command_line"]
        hosts = tuple(run.get("hosts", ()))
        screens: dict[str, Callable[[Any], Any]] = {
            "command_line": self.command,
            "tool_version": lambda version: self._cached(self.value, "version", version),
            "workload": lambda workload: self._cached(self._workload, workload, tool, command_line),
            "options": self.settings,
            "labels": lambda labels: self.labels(labels, tool == "table", hosts),
            "hosts": lambda _: [self._host(name) for name in hosts],
            "origin": lambda origin: (
                self._stand_in("origin", origin) if self.audience is Audience.LINK else origin
            ),
            "error": lambda error: self._cached(understood_error, error),
            "warnings": self.warnings,
            "operations": self.operations,
            "statements": self.statements,
            "server_statements": lambda found: [{**one, "sql": self.sql(one["sql"])} for one in found],
            "telemetry": self._telemetry,
        }
        return {name: screen(run[name]) for name, screen in screens.items() if run.get(name)}

    def command(self, command_line: str) -> str:
        """Returns the command line for an uploader, and `hidden` for others, who have the run's options."""
        return command_line if self.shows_all else HIDDEN

    def settings(self, values: Mapping[str, str]) -> dict[str, str]:
        return dict(self._cached(self._settings, *values.items()))

    def setting(self, name: str, value: str) -> tuple[str, str]:
        return self.name(name, value), self.value(name, value)

    def name(self, name: str, value: str) -> str:
        if self.shows_all:
            return name
        if not settings.is_harmless_name(name, value):
            return self._stand_in("", name, lettered=True)
        if self.audience is not Audience.LINK:
            return name
        parts = name.split(".")
        own = next((at for at, part in enumerate(parts) if _NAMESPACE.fullmatch(part)), len(parts) - 1)
        return ".".join([self._host(".".join(parts[:own])), *parts[own:]]) if own else name

    def value(self, name: str, value: str) -> str:
        if self.shows_all or settings.is_harmless_value(name, value):
            return value
        if not settings.is_pair_list(name, value):
            return self._stand_in(name, value)
        separator = ";" if ";" in value else ","
        parts = (part.strip() for part in value.split(separator))
        return f"{separator} ".join(self._pair(name, part) for part in parts if part)

    def labels(
        self, labels: Mapping[str, str], from_table: bool = False, hosts: tuple[str, ...] = ()
    ) -> dict[str, str]:
        """Returns the labels with secret values hidden.

        Most are shown, since an uploader typed them for readers; a table's cells are checked more strictly.
        """
        return {
            name: self._cached(self._label, name, value, from_table, hosts) for name, value in labels.items()
        }

    def warnings(self, warnings: list[str]) -> list[str]:
        if self.audience is Audience.LINK:  # they may name files by their paths
            return [LINK_WARNING] if warnings else []
        return warnings if self.shows_all else [self._cached(without_quotations, one) for one in warnings]

    def statements(self, statements: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if self.shows_all:
            return statements
        return [
            {
                **one,
                "script": one["script"] and self._cached(self._workload, one["script"], "", None),
                "sql": self.sql(one["sql"]),
            }
            for one in statements
        ]

    def operations(self, operations: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            {
                **one,
                "name": self.sql(name)
                if one["is_statement"]
                else self._cached(self._workload, name, "", None),
            }
            for one in operations
            for name in [one["name"]]
        ]

    def sql(self, sql: str) -> str:
        return sql if self.shows_all else str(self._cached(statement_outline, sql))

    def hides_any(self, shown: Iterable[str]) -> bool:
        given = {stand_in for by_value in self.stand_ins.values() for stand_in in by_value.values()}
        return not given.isdisjoint(shown)

    def _settings(self, *pairs: tuple[str, str]) -> list[tuple[str, str]]:
        return [self._cached(self.setting, *pair) for pair in pairs]

    def _pair(self, owner: str, part: str) -> str:
        name, equals, value = (piece.strip() for piece in part.partition("="))
        if equals and value and settings.is_harmless_name(name, ""):
            return (
                f"{name}={value if settings.is_harmless_value(name, value) else self._stand_in(name, value)}"
            )
        return self._stand_in(owner, part)

    def _label(self, name: str, value: str, from_table: bool, hosts: tuple[str, ...]) -> str:
        if self.shows_all or not value:
            return value
        numbers_repeats = name == "pass" and len(value) < 4
        is_hidden = settings.is_secret_name(name) and not numbers_repeats
        is_hidden = is_hidden or (from_table and not settings.is_harmless_cell(name, value))
        if self.audience is Audience.LINK:
            is_hidden = is_hidden or value in hosts or settings.is_identifying(name, value)
        return self._stand_in(name, value) if is_hidden else value

    def _workload(self, workload: str, tool: str, command_line: str | None) -> str:
        is_stray = any(
            known.name == tool and known.is_stray_workload(workload, command_line or "") for known in TOOLS
        )
        is_plain = tool == "table" or settings.is_plain_name(workload)
        return workload if is_plain and not is_stray else self._stand_in(WORKLOAD, workload)

    def _host(self, name: str) -> str:
        return self._stand_in(HOST, name) if self.audience is Audience.LINK else name

    def _telemetry(self, telemetry: dict[str, Any]) -> dict[str, Any]:
        recordings = telemetry.get("recordings", ())
        return {
            **telemetry,
            "recordings": [{**one, "warnings": self.warnings(one["warnings"])} for one in recordings],
        }

    def _stand_in(self, name: str, value: str, lettered: bool = False) -> str:
        given = self.stand_ins[name]
        if value not in given:
            given[value] = f"{HIDDEN} {_letters(len(given))}" if lettered or self._lettered else HIDDEN
        return given[value]

    def _cached(self, work: Callable[..., Any], *arguments: Any) -> Any:
        key = (work, *arguments)
        if key not in self._cache:
            self._cache[key] = work(*arguments)
        return self._cache[key]


def _letters(number: int) -> str:
    """Returns A to Z, then AA. A verdict would take a label that ends in digits for a repeat's number."""
    higher, last = divmod(number, len(ascii_uppercase))
    return (_letters(higher - 1) if higher else "") + ascii_uppercase[last]
