"""Times the experiment's page at its limits, in Chromium against `benchhub serve` on the embedded default.

Run: .venv/bin/python -m benchmarks.workbench
"""

import io
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from tests.support.chromium import QUIET
from tests.support.installation import Installation
from tests.support.logs import rates, sysbench_log
from tests.support.programs import program

TURNS = 7
# Two frames after a figure is drawn, it is on the screen.
PAINTED = """selector => new Promise(resolve => {
  const check = () => document.querySelector(selector)
    ? requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now())))
    : setTimeout(check, 2);
  check();
})"""


def many_runs() -> dict[str, str]:
    return {
        f"v{variant}_{threads}_run{repeat}.txt": sysbench_log(
            rates(1000 + 50 * variant, 600, warmup_s=10, seed=f"{variant} {threads} {repeat}"), threads
        )
        for variant in range(4)
        for threads in (2**power for power in range(10))
        for repeat in range(25)
    }


def long_runs() -> dict[str, str]:
    return {
        f"v{variant}_8_run{repeat}.txt": sysbench_log(
            rates(1000 + 200 * variant, 86_400, [(40_000, 40_003)], seed=f"{variant} {repeat}")
        )
        for variant in range(4)
        for repeat in range(5)
    }


def upload(api: Any, slug: str, files: Mapping[str, str]) -> str:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    reply = api.post("uploads/", params={"experiment": slug, "wait": 0}, content=packed.getvalue()).json()
    while reply["status"] in ("queued", "importing"):
        time.sleep(1)
        reply = api.get(f"uploads/{reply['id']}/").json()
    if len(reply["runs"]) != len(files):
        raise SystemExit(f"The upload failed: {reply['errors']}")
    return ",".join(str(run["id"]) for run in reply["runs"])


def report(name: str, measure_ms: Callable[[], float]) -> None:
    times_ms = [measure_ms() for _ in range(TURNS)]
    print(f"{name}: first {times_ms[0]:.0f} ms, median {statistics.median(times_ms):.0f} ms", flush=True)


def request_ms(api: Any, path: str) -> float:
    started = time.perf_counter()
    api.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def first_chart_ms(page: Page, path: str) -> float:
    page.goto(path, wait_until="commit")
    painted_ms = float(page.evaluate(PAINTED, "#figure[aria-busy=false] canvas"))
    page.wait_for_load_state("networkidle")
    return painted_ms


def redraw_ms(page: Page, key: str) -> float:
    event = f"new KeyboardEvent('keydown', {{key: '{key}'}})"
    action = f"document.querySelector('#time-figure canvas').dispatchEvent({event})"
    waited = f"await ({PAINTED})('#time-figure[aria-busy=false] canvas')"
    return float(
        page.evaluate(f"async () => {{ const at = performance.now(); {action}; return {waited} - at }}")
    )


def measure(page: Page, api: Any, long_ids: str) -> None:
    report("1,000 runs, first chart", lambda: first_chart_ms(page, "/experiments/many/"))
    report("20 long runs, `overlay/`", lambda: request_ms(api, f"overlay/?runs={long_ids}&points=2000"))
    for repeats in ("band", "each"):
        name, path = f"20 long runs ({repeats})", f"/experiments/long/?time.repeats={repeats}"
        report(f"{name}, first chart", partial(first_chart_ms, page, path))
        report(f"{name}, overlay", partial(redraw_ms, page, "0"))
        report(f"{name}, zoom", partial(redraw_ms, page, "+"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        with site.serving(), sync_playwright() as playwright:
            api = site.api()
            upload(api, "many", many_runs())
            long_ids = upload(api, "long", long_runs())
            browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
            signed_in = {"Authorization": api.headers["Authorization"]}
            measure(browser.new_page(base_url=site.url, extra_http_headers=signed_in), api, long_ids)


if __name__ == "__main__":
    main()
