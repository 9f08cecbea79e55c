"""The command that runs a plan."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchhub.cli.client import connected, warn
from benchhub.cli.failure import Failure
from benchhub.cli.running import downtime_if

if TYPE_CHECKING:
    from apps.client.running.benchmark import Runner
    from apps.client.sweeping.journal import Journal
    from apps.client.sweeping.steps import Step

RESUME_HINT = "Run the same command again to resume."


@click.command()
@click.argument("plan_path", metavar="PLAN.toml", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Print the steps and the estimated time, and run nothing.")
@click.option("--resume/--restart", default=True, help="Resume an unfinished sweep (default), or restart.")
@click.option("--restore", is_flag=True, help="Only put back variables that a sweep had to leave changed.")
def sweep(plan_path: Path, dry_run: bool, resume: bool, restore: bool) -> None:
    """Run a matrix of benchmarks here, and end with the verdict of the server at BENCHHUB_URL."""
    from apps.client.running.jobs import end_abandoned_jobs, still_running
    from apps.client.sweeping.databases import DatabaseError
    from apps.client.sweeping.display import print_dry_run
    from apps.client.sweeping.journal import Journal
    from apps.client.sweeping.plan import read_plan
    from apps.client.sweeping.steps import steps_of
    from apps.client.sweeping.sweep import StepFailed
    from apps.client.sweeping.templates import BadPlan, fill_url
    from apps.client.sweeping.variables import ServerVariables
    from apps.client.terminal import printable

    try:
        plan = read_plan(plan_path)
        steps, journal = steps_of(plan), Journal(plan_path)
        urls = [fill_url(url) for url in plan.databases]
        variables = ServerVariables(urls, journal.undoing_path)  # which checks the URLs
        if dry_run:
            waiting = _waiting(steps, journal, resume)
            print_dry_run(waiting, len(steps) - len(waiting))
            return
        with journal.locked():
            left = end_abandoned_jobs(warn)
            variables.restore(warn)
            if left:
                raise Failure(still_running(left))
            if not restore:
                sys.exit(_run_steps(steps, _waiting(steps, journal, resume), journal, urls))
    except StepFailed as error:
        raise Failure(printable(f"{str(error).rstrip('.')}. {RESUME_HINT}")) from error
    except (BadPlan, DatabaseError, OSError) as error:
        raise Failure(printable(error)) from error


def _waiting(steps: Sequence["Step"], journal: "Journal", resume: bool) -> list["Step"]:
    done = set(journal.progress.done if resume else ())
    waiting = [step for step in steps if step.key not in done]
    if len(waiting) < len(steps):
        warn(f"Resuming: {len(steps) - len(waiting)} of {len(steps)} runs are done. --restart starts over.")
    elif not resume or not any(step.key in journal.progress.attempts for step in steps):
        journal.start_over()
    return waiting


def _run_steps(
    steps: Sequence["Step"], waiting: Sequence["Step"], journal: "Journal", urls: list[str]
) -> int:
    from apps.client.running.benchmark import Runner
    from apps.client.running.facts import interval_hint
    from apps.client.signals import Interrupted, Signals
    from apps.client.sweeping.conclusion import send_waiting_runs
    from apps.client.sweeping.display import Display, estimate
    from apps.client.sweeping.sweep import Sweep, check_start
    from apps.client.sweeping.variables import changeable

    plan, signals = steps[0].plan, Signals(to_descendants=True)
    hosts = sorted({host for step in waiting for host in step.hosts})
    owed = next((step for step in steps if step.key == journal.progress.prepared), None)
    for line in filter(None, [interval_hint(steps[0].command), estimate(waiting)] if waiting else []):
        warn(line)
    try:
        with connected() as api, ExitStack() as stack:
            check_start(api, waiting)
            if waiting:  # so that an interrupted attempt is excluded before another takes its place
                send_waiting_runs(api, journal, signals, warn)
            comment = f"Sweep of {plan.experiment}"
            keep = stack.enter_context(
                downtime_if(plan.downtime and bool(hosts), api, hosts, comment, signals)
            )
            variables = stack.enter_context(changeable(list(plan.variables), urls, journal, warn))
            display = stack.enter_context(Display(waiting, len(steps) - len(waiting)))

            def meanwhile() -> None:
                keep()
                display.refresh()

            runner = Runner(api, signals, warn, 0, meanwhile)
            failures = Sweep(runner, variables, journal, display, owed).carry_out(waiting)
    except Interrupted:
        warn(f"Interrupted. {RESUME_HINT}")
        return signals.exit_code
    return _conclude(runner, steps, journal, failures)


def _conclude(runner: "Runner", steps: Sequence["Step"], journal: "Journal", failures: int) -> int:
    from apps.analysis.quantities import counted
    from apps.client.api import ApiError
    from apps.client.sweeping.conclusion import conclusion, exclude_superseded, send_waiting_runs
    from apps.client.terminal import printable

    later = "The same command sends what is waiting and gives the verdict, without running anything twice."
    if not send_waiting_runs(runner.api, journal, runner.signals, warn):
        raise Failure(f"Not every run has reached the server. {later}")
    try:
        exclude_superseded(runner.api, journal.progress)
        for line in conclusion(runner.api, steps, journal.progress.batch):
            click.echo(printable(line))
    except ApiError as error:
        raise Failure(printable(f"{str(error).rstrip('.')}. {'' if failures else later}")) from error
    if failures:
        warn(f"{counted(failures, 'run')} failed. The same command tries just those again.")
        return 1
    journal.forget()
    return 0


COMMANDS = (sweep,)
