"""What a stand-in Opsview holds, and how it answers. Written from documents, not from a real one."""

import re
import secrets
from dataclasses import dataclass, fields, replace
from datetime import datetime
from zoneinfo import ZoneInfo

USERNAME, PASSWORD = "benchhub", "opsview-test-password"
ZONE = ZoneInfo("Asia/Kathmandu")
SERVICES = [f"Check {number}" for number in range(60)]  # more than a page holds


@dataclass(frozen=True)
class Quirks:
    """The points that the documents leave open. Each is a switch."""

    expired_token_gives_403: bool = False
    missing_right_gives_400: bool = False
    selector_is_pattern: bool = False
    no_match_gives_400: bool = False
    bad_times_give_500: bool = False
    repeated_post_is_merged: bool = False
    times_are_local_text: bool = False
    numbers_are_numbers: bool = False
    start_time_is_actual: bool = False
    delete_wants_listed_start: bool = False
    ended_stay_listed: bool = False
    listing_ignores_narrowing: bool = False
    services_have_own_comments: bool = False

    @classmethod
    def all_on(cls):
        return cls(**{field.name: True for field in fields(cls)})


@dataclass(frozen=True)
class Downtime:
    host: str
    service: str | None
    start: int
    end: int
    comment: str
    author: str
    stored_at: float


class Rejection(Exception):
    """With a status and a body."""


def like(pattern, text):
    parts = re.findall(r"\\.|.", pattern, re.DOTALL)
    expression = "".join({"%": ".*", "_": "."}.get(part) or re.escape(part[-1]) for part in parts)
    return re.fullmatch(expression, text, re.IGNORECASE | re.DOTALL) is not None


class OpsviewModel:
    def __init__(self, hosts, quirks, clock):
        self.hosts, self.quirks, self.clock = list(hosts), quirks, clock
        self.delay_s = 0.2
        self.lists_cancelled = False  # no quirk like the others: with it, no client can confirm a cancel
        self.cancelled = []
        self.rights = {"DOWNTIMESOME", "VIEWSOME"}
        self.tokens = set()
        self.rows = []
        self.queue = []
        self.ever_selected = set()
        self.coverage = []  # after each change: when, and the rows of whole hosts

    def catch_up(self):
        """Carries out the changes whose time has come."""
        self.queue.sort(key=lambda change: change[0])
        while self.queue and self.queue[0][0] <= self.clock():
            at, added, removed = self.queue.pop(0)
            fresh = [replace(row, stored_at=at) for row in added]
            if self.quirks.repeated_post_is_merged:
                fresh = [
                    row for row in fresh if not any(row == replace(old, stored_at=at) for old in self.rows)
                ]
            self.cancelled += [row for row in self.rows if row in removed]
            self.rows = [row for row in self.rows if row not in removed] + fresh
            self.coverage.append((at, [row for row in self.rows if not row.service]))

    def new_rows(self, host, start, end, comment, author):
        rows = [Downtime(host, None, start, end, f"Host '{host}': {comment}", author, self.clock())]
        for service in SERVICES[:2] if self.quirks.services_have_own_comments else SERVICES:
            own = f"Service '{service}' on host '{host}': {comment}"
            text = own if self.quirks.services_have_own_comments else rows[0].comment
            rows.append(replace(rows[0], service=service, comment=text))
        return rows

    def answer(self, method, path, query, headers, body):
        self.catch_up()
        if (method, path) == ("POST", "/rest/login"):
            return self.login(body)
        if headers.get("X-Opsview-Username") != USERNAME or headers.get("X-Opsview-Token") not in self.tokens:
            raise Rejection(403 if self.quirks.expired_token_gives_403 else 401, {"message": "Token invalid"})
        routes = {
            ("GET", "/rest/info"): (None, self.info),
            ("GET", "/rest/status/host"): ("VIEWSOME", self.host_list),
            ("GET", "/rest/config/host"): ("CONFIGUREHOSTS", self.host_list),
            ("GET", "/rest/downtime"): ("DOWNTIMESOME", lambda: self.listing(query)),
            ("POST", "/rest/downtime"): ("DOWNTIMESOME", lambda: self.create(query, body)),
            ("DELETE", "/rest/downtime"): ("DOWNTIMESOME", lambda: self.delete(query)),
        }
        if (method, path) not in routes:
            raise Rejection(404, "<html>Not found</html>")
        right, action = routes[method, path]
        if right and right not in self.rights:
            raise Rejection(400 if self.quirks.missing_right_gives_400 else 403, {"message": "Access denied"})
        return action()

    def login(self, body):
        if body != {"username": USERNAME, "password": PASSWORD}:
            raise Rejection(401, {"message": f"Invalid credentials in {body}"})
        self.tokens.add(token := secrets.token_hex(16))
        return {"token": token}

    def info(self):
        return {"server_timezone": ZONE.key, "server_timezone_offset": "20700"}

    def host_list(self):
        return {"list": [{"name": host} for host in self.hosts]}

    def selected(self, query):
        matches = like if self.quirks.selector_is_pattern else str.__eq__
        return [
            host for host in self.hosts if any(matches(name, host) for name in query.get("hst.hostname", []))
        ]

    def create(self, query, body):
        start, end = body["starttime"], body["endtime"]
        if not (isinstance(start, int) and isinstance(end, int) and self.clock() - 3600 <= start <= end - 60):
            raise Rejection(500 if self.quirks.bad_times_give_500 else 400, {"message": "Bad times"})
        hosts = self.selected(query)
        if not hosts and self.quirks.no_match_gives_400:
            raise Rejection(400, "No objects chosen")
        comment = re.sub("[<>;\n]", "", body["comment"])
        self.ever_selected.update(hosts)
        rows = [row for host in hosts for row in self.new_rows(host, start, end, comment, USERNAME)]
        self.queue.append((self.clock() + self.delay_s, rows, []))
        return self.summary(hosts)

    def summary(self, hosts):
        listed = {"hosts": [{"id": "1", "hostname": host} for host in hosts]} if hosts else {}
        return {"summary": {"num_hosts": self.number(len(hosts))}, "list": listed}

    def delete(self, query):
        if query.get("only_objects_set") == ["1"]:
            rows = self.found(query)
        else:
            hosts = self.selected(query)
            rows = [
                row for row in self.rows if row.host in hosts and self.is_narrowed_to(row, query, str.__eq__)
            ]
        self.queue.append((self.clock() + self.delay_s, [], set(rows)))
        return self.summary(sorted({row.host for row in rows}))

    def is_narrowed_to(self, row, query, matches):
        start = self.listed_start(row) if self.quirks.delete_wants_listed_start else row.start
        return all(matches(text, row.comment) for text in query.get("comment", [])) and all(
            int(text) == start for text in query.get("start_time", [])
        )

    def found(self, query):
        if any("." in name for name in query):
            raise Rejection(400, "Prefixed selectors are not for listing")
        return [
            row
            for row in self.rows + (self.cancelled if self.lists_cancelled else [])
            if (row.end > self.clock() or self.quirks.ended_stay_listed)
            and any(like(name, row.host) for name in query.get("hostname", ["%"]))
            and (self.quirks.listing_ignores_narrowing or self.is_narrowed_to(row, query, like))
        ]

    def listed_start(self, row):
        is_actual = self.quirks.start_time_is_actual and row.start <= self.clock()
        return int(max(row.start, row.stored_at)) + 1 if is_actual else row.start

    def number(self, value):
        return value if self.quirks.numbers_are_numbers else str(value)

    def moment(self, epoch_s):
        if self.quirks.times_are_local_text:
            return datetime.fromtimestamp(epoch_s, ZONE).strftime("%Y-%m-%d %H:%M:%S")
        return self.number(epoch_s)

    def listing(self, query):
        rows = self.found(query)[: None if query.get("rows") == ["all"] else 50]
        entries = {}
        for row in rows:
            key = (row.start, row.end, row.comment, row.author)
            if key not in entries:
                entries[key] = {
                    "started": self.number(int(row.start <= self.clock())),
                    "start_time": self.moment(self.listed_start(row)),
                    "scheduled_end_time": self.moment(row.end),
                    "author": row.author,
                    "comment": row.comment,
                    "objects": {},
                }
            named = {"id": "1", "hostname": row.host} | ({"servicename": row.service} if row.service else {})
            entries[key]["objects"].setdefault("services" if row.service else "hosts", []).append(named)
        return {
            "summary": {"rows": self.number(len(rows))},
            "list": [entries[key] for key in sorted(entries)],
        }
