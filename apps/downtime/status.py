"""The queries that other apps make about downtime."""

from datetime import datetime

from django.db.models import Q, QuerySet

from apps.downtime.models import State, Target, Window
from apps.hosts.models import Host


def hosts_in_downtime(moment: datetime) -> set[str]:
    """Returns the names of the hosts in a window at `moment`, whoever made it and whatever its state."""
    covered = Target.objects.filter(
        Q(removed_at=None) | Q(removed_at__gt=moment), window__start__lte=moment, window__end__gt=moment
    )
    # A host that was deleted and added again is still the one that the window names.
    orphans = covered.filter(host=None, window__origin=Window.Origin.BENCHHUB)
    hosts = Host.objects.filter(Q(pk__in=covered.values("host")) | Q(name__in=orphans.values("name")))
    return set(hosts.values_list("name", flat=True))


def failed_windows(ending_after: datetime) -> QuerySet[Window]:
    """Returns the failed windows that end after that time. Cancelled and mended ones are left out."""
    return Window.objects.with_state().filter(Q(state=State.FAILED), end__gt=ending_after).order_by("id")
