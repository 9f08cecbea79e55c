"""Installs as an ordinary user, outside the checkout, and does the main job. `make installs` runs it.

PYTHONS lists the interpreters, which that user must be able to run. What is installed is the last commit.
"""

import os
import shutil
import subprocess

import pytest

from tests.browser.charts import drawn, values
from tests.browser.conftest import admin_session, browser, page  # noqa: F401
from tests.support.installation import Installation
from tests.support.logs import rates, sysbench_log
from tests.support.programs import ROOT, server_folder, unprivileged

PYTHONS = os.environ.get("PYTHONS", "python3.11 python3.13").split()


def as_user(folder, *command):
    environment = os.environ | {"HOME": str(folder)}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, **unprivileged()
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(
    scope="package", params=[(python, way) for python in PYTHONS for way in ("wheel", "git")], ids=str
)
def site(request):
    python, way = request.param
    with server_folder() as folder:
        source, pip = folder / "source", folder / "venv/bin/pip"
        subprocess.run(["git", "-C", ROOT, "bundle", "create", "-q", folder / "bundle", "HEAD"], check=True)
        as_user(folder, "git", "clone", "-q", "bundle", source)
        as_user(folder, python, "-m", "venv", "venv")
        if way == "wheel":
            as_user(folder, pip, "wheel", "--no-deps", "--wheel-dir", "dist", source)
            as_user(folder, pip, "install", *folder.glob("dist/benchhub-*.whl"))
        else:
            as_user(folder, pip, "install", f"git+file://{source}")
        shutil.rmtree(source)
        installation = Installation(folder, HOME=str(folder))
        installation.program, installation.options = folder / "venv/bin/benchhub", unprivileged()
        with installation.serving():
            yield installation
        assert "Traceback" not in installation.log.read_text()


def test_an_upload_is_charted_and_judged(site, page):  # noqa: F811
    for variant, level in {"once-a-second": 1000, "every-commit": 700}.items():
        (folder := site.folder / "results" / variant).mkdir(parents=True)
        for repeat in range(3):
            (folder / f"run{repeat}.txt").write_text(sysbench_log(rates(level, seed=repeat)))
    token = site.token("uploader")
    placing = ("--experiment", "flush", "--pattern", "{variant}/*")
    assert site.command("upload", "results", *placing, BENCHHUB_TOKEN=token).returncode == 0
    sides = ("--baseline", "once-a-second", "--contender", "every-commit")
    assert site.command("gate", "--experiment", "flush", *sides, BENCHHUB_TOKEN=token).returncode == 1

    page.goto("/runs/1/")
    line = drawn(page.locator("canvas").first)["lines"][0]
    assert values(line) == site.api(token).get("runs/1/series/").json()["throughput"]
    page.goto("/experiments/flush/")
    assert drawn(page.locator("canvas").first)["lines"]
    page.goto("/reference/#/uploads/uploads_create")  # only the routes in view are drawn
    page.get_by_text("/api/v1/uploads/").first.wait_for()
