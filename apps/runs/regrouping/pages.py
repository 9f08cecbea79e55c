"""The page on which an experiment is regrouped."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.formats.ordering import natural_key
from apps.runs.models import Experiment
from apps.runs.regrouping.actions import describe

SHOWN_PATHS = 4
SHOWN_REGROUPINGS = 20


@requires(Role.UPLOADER)
def regroup(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_object_or_404(Experiment, slug=slug)
    runs = list(experiment.runs.values_list("paths", "labels"))
    paths = sorted({own[0] for own, _ in runs if own})
    regroupings = experiment.regroupings.defer("job", "colours", "edits").order_by("-id")
    context = {
        "experiment": experiment,
        # From far apart, so that they show what varies.
        "paths": paths[:: len(paths) // SHOWN_PATHS + 1],
        "labels": sorted({key for _, labels in runs for key in labels}, key=natural_key),
        "applied": [(one, describe(one)) for one in regroupings.filter(undone_at=None)[:SHOWN_REGROUPINGS]],
    }
    return render(request, "runs/regroup.html", context)
