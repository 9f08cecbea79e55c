"""Plants secrets that masking does not know, wherever a file's text can go."""

import time
import uuid
from datetime import timedelta

from django.utils import timezone

from apps.hosts.models import Host
from apps.telemetry.models import Source
from apps.telemetry.variables import note_variables
from tests.support.logs import iibench_log, rates, sysbench_log
from tests.support.programs import ROOT

# Every secret holds one of these, and so does whatever only a share link must not show.
SECRET, NUMERIC_SECRET, PRIVATE = "zq9hunter", "48291377", "zq9private"
PLACES = (
    *(
        "Trace",
        "Before",
        "After",
        "Damaged",
        "Option",
        "Flag",
        "Setting",
        "Galera",
        "Stray",
        "Error",
        "Workload",
    ),
    *(
        "Mode",
        "Sql",
        "Iibench",
        "Cell",
        "Comment",
        "Fault",
        "Json",
        "Vmstat",
        "Metrics",
        "Live",
        "Output",
        "Variable",
    ),
)
HOST = f"{PRIVATE}-db"


def secret(place, variant=""):
    assert place in PLACES
    return f"Zq9hunter{place}{variant}"


def plant(api):
    """Returns the id of the experiment's last sysbench run."""
    for variant, level in (("a", 1000), ("b", 1200)):
        (run,) = _add_sysbench(api, variant, level)
    _add_other_logs(api)
    _add_tables(api)
    _add_live_run(api)
    _add_source(api)
    api.post("notes/", {"experiment": "study", "text": "The second is faster."})
    query = f"filter=option.vault={secret('Option', 'a')}&filter=host={HOST}-a&hide={secret('Option', 'b')}"
    assert api.post("views/", {"experiment": "study", "name": "One vault", "query": query}).status_code == 201
    return run["id"]


def _add_sysbench(api, variant, level):
    command = (
        f"sysbench oltp_read_write --vault={secret('Option', variant)} --db-pin={NUMERIC_SECRET} "
        f"--{secret('Flag', variant)} --rand-type=pareto --tables=4 run"
    )
    log = sysbench_log(rates(level, 20), command=command)
    log = log.replace("[ 3s ]", f"{secret('Before')} [ 3s ]").replace(
        "\n[ 5s ]", f" {secret('After')}\n[ 5s ]"
    )
    log = log.replace("[ 7s ]", f"[ 6s ] thds: {secret('Damaged')}\n[ 7s ]")
    settings = [
        f"innodb_flush_method={'O_DIRECT' if variant == 'a' else 'fsync'}",
        f"init_file={secret('Setting', variant)}",
        f"wsrep_provider_options='gcache.size={level}M; evs.word={secret('Galera', variant)}'",
        f"datadir=/home/{PRIVATE}/{variant}",
        f"{HOST}-{variant}.sync_binlog=1",
        secret("Stray", variant),
    ]
    files = {
        f"home/{PRIVATE}/run.txt": f"+ ./login bench {secret('Trace')}\n{NUMERIC_SECRET}\n{log}",
        f"home/{PRIVATE}/my.cnf": "\n".join(["[mysqld]", *settings, ""]),
        f"home/{PRIVATE}/vmstat.txt": f"+ ./login {secret('Vmstat')}\n r b swpd free us id\n"
        + " 1 0 0 8 5 95\n" * 20,
        f"home/{PRIVATE}/metrics.csv": f"t_s,mem.Dirty\n1,5\n2,{secret('Metrics')}\n3,7\n4,8\n",
    }
    labels = [f"user={PRIVATE}{variant}", f"target={PRIVATE}.example.org", f"disk=ssd-{variant}"]
    return api.add_runs(files, variant=variant, host=f"{HOST}-{variant}", label=labels)


def _add_other_logs(api):
    failed = sysbench_log(rates(900, 5), finished=False, command="sysbench oltp_read_write --tables=4 run")
    error = f"FATAL: mysql_drv_query() returned error 1064 (near '{secret('Error')}')\n"
    api.add_run(failed + error, variant="b")
    stray = sysbench_log(rates(800, 5), command=f"sysbench --word {secret('Workload')} run")
    api.add_run(stray, variant="a")
    pgbench = (
        (ROOT / "tests/fixtures/pgbench/18-progress.txt")
        .read_text()
        .replace("query mode: ", f"query mode: {secret('Mode')} ")
    )
    statements = (
        f"statement latencies in milliseconds:\n 0.120 SELECT login('{secret('Sql')}', {NUMERIC_SECRET});\n"
    )
    api.add_run(pgbench + statements, variant="a")
    api.add_run(f"iibench.py --word={secret('Iibench')}\n{iibench_log(rates(500, 5))}", variant="a")


def _add_tables(api):
    table = f"# {secret('Comment')}\nvariant,threads,tps,command\nc,8,100,login {secret('Cell')}\n"
    record = (
        f'[{{"variant": "d", "threads": 8, "tps": 90, "notes": "{secret("Json")}", "pin": {NUMERIC_SECRET}}}]'
    )
    api.add_runs({"rows.csv": f"{table}c,16,{secret('Fault')},x\n", "rows.json": record})
    levels = {night: 1000 - 300 * (night > 8) + night % 3 for night in range(1, 15)}
    rows = [
        f"main,8,c{night},2026-01-{night:02}T01:00Z,login {secret('Cell', way)},{tps}"
        for night, tps in levels.items()
        for way in "ab"
    ]
    nights = "\n".join(["variant,threads,commit,started_at,command,tps", *rows])
    api.add_runs({"nights.csv": nights}, experiment="nightly")


def _add_live_run(api):
    now_s = time.time()
    caller = {"key": str(uuid.uuid4()), "sent_s": now_s}
    announced = {"experiment": "study", "variant": "a", "command_line": f"./bench {secret('Live')}"}
    live = api.post("live-runs/", caller | announced).json()
    lines = [
        [now_s, line] for line in [secret("Output"), *sysbench_log(rates(5, 2), finished=False).splitlines()]
    ]
    report = {"began_s": now_s, "first_line": 0, "lines": lines}
    assert api.post(f"live-runs/{live['id']}/output/", caller | report).status_code == 200


def _add_source(api):
    api.post("hosts/", {"name": "db1"})
    source = Source.objects.create(host=Host.objects.get(), kind="agent", display_url="agent", interval_s=10)
    for age, variant in ((2, "a"), (1, "b")):
        values = {"init_file": secret("Variable", variant), "binlog_format": "ROW"}
        note_variables(source.pk, timezone.now() - timedelta(hours=age), values)
