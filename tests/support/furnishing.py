"""Fills a running installation with some of everything, and plants a password wherever one can go."""

import sys
import time
from pathlib import Path

from tests.support.logs import REAL_PGBENCH, rates, sysbench_log
from tests.support.programs import eventually, free_port

PLACES = ("user", "source", "option", "channel", "opsview", "command", "url", "config", "label", "live")
PLANTED = {place: f"Planted{place.title()}Secret7" for place in PLACES}
EXPERIMENT, HOST, METRIC = "kept", "db1", "mem.Dirty"
SECONDS = 60


def furnish(installation, api):
    def post(path, **body):
        return api.post(path, json=body).raise_for_status().json()

    started_s = int(time.time()) - 2 * SECONDS
    post("users/", username="dba", password=PLANTED["user"], role="operator")
    post("tokens/", name="nightly", role="uploader", expires_in_days=3650)
    _add_hosts(post, started_s)
    _add_downtime_and_alerts(post)
    _add_runs(api, post, started_s)
    _annotate(api, post)
    _add_history(api, post)
    _run_live(installation, api)
    eventually(lambda: _all_have_failed(api), "every credential to have been used")


def _nowhere(password):
    return f"me:{PLANTED[password]}@127.0.0.1:{free_port()}"


def _add_hosts(post, started_s):
    post("hosts/", name=HOST, tags=["ssd"])
    post("hosts/", name="dead")
    post("sources/", host="dead", url=f"mysql://{_nowhere('source')}", interval_s=1)
    post("sources/", host="dead", url=f"postgresql://{_nowhere('source')}/shop", interval_s=1)
    phrases = dict.fromkeys(["auth_passphrase", "priv_passphrase"], PLANTED["option"])
    post(
        "sources/",
        host="dead",
        url=f"snmp3://me@127.0.0.1:{free_port()}",
        options=phrases | {"timeout_s": "1"},
    )
    samples = [{"t": started_s + n, "metrics": {METRIC: 4096 * n, "load.1m": 0.5}} for n in range(SECONDS)]
    post(f"hosts/{HOST}/samples/", interval_s=1, samples=samples)


def _add_downtime_and_alerts(post):
    address = f"http://127.0.0.1:{free_port()}"
    post("opsview-servers/", name="opsview", url=address, username="me", password=PLANTED["opsview"])
    post("downtimes/", hosts=[HOST], comment="Firmware", start="2099-01-01T00:00:00Z", duration="1h")
    post(
        "downtimes/",
        hosts=[HOST],
        start="2099-02-01T22:00",
        time_zone="Europe/Berlin",
        repeat="weekly",
        comment="Backup",
    )
    channel = post("alert-channels/", name="hook", url=f"json://{_nowhere('channel')}/{PLANTED['channel']}")
    post(f"alert-channels/{channel['id']}/test/")
    post("alert-rules/", name="Dirty pages", kind="metric", metric=METRIC, above=1e9, duration_s=60)


def _add_runs(api, post, started_s):
    command = f"sysbench oltp_read_write --mysql-password={PLANTED['command']} --threads=8 run"
    for variant, level in {"before": 1000, "after": 1200}.items():
        logs = [sysbench_log(rates(level, SECONDS, [(30, 34)], seed=n), command=command) for n in range(3)]
        files = {
            **{f"run{number}.txt": log for number, log in enumerate(logs)},
            "my.cnf": f"[client]\npassword={PLANTED['config']}\n[mysqld]\ninnodb_buffer_pool_size={level}M\n",
        }
        fields = {"experiment": EXPERIMENT, "variant": variant, "label": f"password={PLANTED['label']}"}
        reply = api.post(
            "uploads/", params=fields | {"wait": 60}, files=[("file", item) for item in files.items()]
        )
        assert reply.status_code == 201, reply.text
    first = reply.json()["runs"][0]["id"]
    moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started_s))
    api.patch(
        f"runs/{first}/", json={"name": "Ünï", "hosts": [HOST], "started_at": moment}
    ).raise_for_status()
    post(f"runs/{first}/reviews/", kind="stall", start_s=30, end_s=34, note="The backup ran.")
    echoed = f"$ pgbench postgresql://me:{PLANTED['url']}@db1/shop\n"
    pgbench = echoed + (REAL_PGBENCH / "blocking_2.txt").read_text()
    api.post("uploads/", params={"experiment": "other", "wait": 60}, content=pgbench).raise_for_status()
    assert api.post("uploads/", content=f"password={PLANTED['config']} and no run").status_code == 422


def _annotate(api, post):
    post("notes/", experiment=EXPERIMENT, text="The **second** pool is larger.")
    post("views/", experiment=EXPERIMENT, name="Bars", query="chart=bars")
    post("shares/", experiment=EXPERIMENT, name="Vendor")


def _add_history(api, post):
    rows = [
        f"main,8,c{night},2026-01-{night:02}T01:00Z,{1000 - 300 * (night > 8) + night % 3}"
        for night in range(1, 15)
    ]
    table = "\n".join(["variant,threads,commit,started_at,tps", *rows])
    api.post(
        "uploads/", params={"experiment": "nightly"}, files={"file": ("nights.csv", table)}
    ).raise_for_status()
    (change,) = eventually(lambda: api.get("change-points/").json()["results"], "the change point")
    review = {"state": "confirmed", "reason": "A new index."}
    api.patch(f"change-points/{change['id']}/", json=review).raise_for_status()
    post("expiry-rules/", experiment="nightly", match="pr=*", keep_days=30)
    post("experiments/nightly/regroupings/", action="rename-variant", variant="main", name="trunk")


def _run_live(installation, api):
    script = (
        "import sys; print('$', *sys.argv[1:]); print('time,rate'); [print(f'{n},100') for n in range(1, 9)]"
    )
    python = Path(sys.executable)  # by name, so that a stored installation holds no path of its maker's
    command = [python.name, "-c", script, f"--password={PLANTED['live']}"]
    token = api.headers["Authorization"].split()[1]
    done = installation.command(
        "run", "--experiment", "other", "--", *command, BENCHHUB_TOKEN=token, PATH=str(python.parent)
    )
    assert done.returncode == 0, done.stderr


def _all_have_failed(api):
    sources = [one for one in api.get("sources/").json()["results"] if one["kind"] != "agent"]
    others = [api.get(path).json()["results"][0] for path in ("opsview-servers/", "alert-channels/")]
    return all(one["last_error"] for one in sources + others)
