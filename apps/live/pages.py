"""A live run's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.formats.disclosure.screen import Screen
from apps.hosts.models import hosts_named
from apps.live.api import runs_of
from apps.live.models import LiveRun
from apps.live.trash import shown
from apps.runs.models import Experiment


@requires(Role.VIEWER)
def live_run(request: HttpRequest, live_id: int) -> HttpResponse:
    live = get_object_or_404(shown(LiveRun.objects.filter(pk=live_id)).select_related("upload"))
    if runs := runs_of(live):
        return redirect(runs[0] if len(runs) == 1 else runs[0].experiment)
    experiment = Experiment.objects.filter(slug=live.experiment).first()
    colours = experiment.colours if experiment else {}
    hosts = sorted(host.name for host in hosts_named(live.hosts))
    drawn = {"id": live.pk, "hosts": hosts, "colour": colours.get(str(live), len(colours))}
    screen = Screen(actor_of(request).audience)
    context = {
        "live": live,
        "experiment": experiment,
        "drawn": drawn,
        "command_line": screen.command(live.command_line),
        "tool_version": live.tool_version and screen.value("version", live.tool_version),
        "labels": screen.labels(live.fields["labels"]),
    }
    return render(request, "live/run.html", context)
