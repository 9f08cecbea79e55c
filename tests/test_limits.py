"""docs/limits.md states the numbers that the code enforces."""

import re
from pkgutil import resolve_name

import pytest
from django.conf import settings

from apps.formats.limits import DEFAULT_LIMITS as UPLOAD
from tests.support.programs import ROOT

UNITS = {"MiB": 2**20, "GiB": 2**30, "MB": 10**6, "million": 10**6, "minutes": 60}
NUMBER = re.compile(rf"(\d[\d,]*)(?: ({'|'.join(UNITS)}))?")
ROWS = dict(re.findall(r"^\| (.+?) \| (.+?) \| .+ \|$", (ROOT / "docs/limits.md").read_text(), re.M)[1:])

# A row's title, and its numbers in order: each a value, or a constant under `apps`.
ENFORCED = {
    "An upload's request, as sent": [settings.BENCHHUB_MAX_UPLOAD_MB * 2**20],
    "Files [compressed for sending](uploads.md#large-folders), at their own size": [UPLOAD.unpacked_bytes],
    "Unpacked size of an upload": [UPLOAD.unpacked_bytes],
    "Expansion of an uploaded file": [UPLOAD.expansion_ratio, UPLOAD.expansion_free_bytes],
    "Files in an upload": [UPLOAD.files],
    "Archives within archives": [UPLOAD.nesting],
    "Runs in an upload": [UPLOAD.runs],
    "Time for an import": ["runs.tasks:MAX_IMPORT_S"],
    "A line; a path": [UPLOAD.line_bytes, UPLOAD.path_chars],
    "A table": [UPLOAD.table_bytes, UPLOAD.table_columns],
    "A configuration file": [UPLOAD.configuration_bytes],
    "Labels on a run": [UPLOAD.labels_per_run],
    "A variant, workload or label value; a label's name": [UPLOAD.name_chars, UPLOAD.label_key_chars],
    "Hosts of a run; of a window": ["web.fields:MAX_HOSTS", "downtime.api.fields:MAX_HOSTS"],
    "A window's length": ["downtime.api.fields:MAX_WINDOW.days"],
    "`points` of a run; of a host": [
        "runs.api.run_inputs:MAX_POINTS",
        "telemetry.api.sample_fields:MAX_POINTS",
    ],
    "A host's series": ["telemetry.api.sample_fields:MAX_SERIES", "telemetry.series:MAX_VALUES"],
    "A live run": ["live.inputs:MAX_LINES", "client.running.capture:MAX_LINE_BYTES"],
    "A sweep's plan": ["client.sweeping.plan:MAX_RUNS", "client.sweeping.plan:MAX_PLAN_BYTES"],
    "Telemetry of a run": [
        "recordings.model:MAX_VALUES",
        "recordings.readers.samples:MAX_CELLS",
        "recordings.readers.samples:MAX_METRICS",
    ],
    "Runs sent to the trash in one request": ["runs.trash.moving:MAX_RUNS"],
    "An overlay": ["comparisons.overlay:MAX_RUNS"],
    "A note": ["comparisons.models:NOTE_LENGTH"],
    "A push": ["telemetry.api.sample_fields:MAX_SAMPLES"],
    "Metric names that a host pushes": [
        "telemetry.pushes:MAX_METRICS",
        "telemetry.api.sample_fields:MAX_NAME_LENGTH",
    ],
    "A source's reply over HTTP or SSH": ["collectors.web_page:MAX_REPLY_BYTES"],
    "Failed sign-ins in 15 minutes": [
        "accounts.sign_in_limit:MAX_FOR_A_NAME_FROM_AN_ADDRESS",
        "accounts.sign_in_limit:MAX_FROM_AN_ADDRESS",
        "accounts.sign_in_limit:MAX_FOR_A_NAME",
    ],
}
# Their numbers are Django's, a share, or spelt out; their own tests hold them.
NOT_CONSTANTS = {
    "Any other request",
    "Files refused for those four reasons",
    "Rate of polling",
    "Requests that wait for a worker",
    "`page_size`",
}


@pytest.mark.parametrize("title", ENFORCED)
def test_a_documented_limit_is_the_enforced_one(title):
    stated = [
        int(digits.replace(",", "")) * UNITS.get(unit, 1) for digits, unit in NUMBER.findall(ROWS[title])
    ]
    assert stated == [resolve_name(f"apps.{one}") if isinstance(one, str) else one for one in ENFORCED[title]]


def test_no_limit_goes_unchecked():
    assert {title for title in ROWS if not title.startswith(("`benchhub", "The page", "Sent by"))} == {
        *ENFORCED,
        *NOT_CONSTANTS,
    }
