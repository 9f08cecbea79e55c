"""What the removal of a host, a source, a user or a token does to runs, notes and share links."""

from collections.abc import Iterable

from django.db.models import QuerySet

from apps.accounts.models import Token, User
from apps.analysis.quantities import counted
from apps.comparisons.models import Note, ShareLink
from apps.hosts.models import Host
from apps.runs.models import HistoryFetch, KeptRecording, Run
from apps.telemetry.models import Source
from apps.web.consequences import named
from apps.web.removal import Goes, Lines, Stays, describes_removal_of


@describes_removal_of(Host)
def runs_of_host(host: Host) -> Lines:
    return _telemetry_of_runs(host.sources.values_list("id", flat=True))


@describes_removal_of(Source)
def runs_of_source(source: Source) -> Lines:
    return _telemetry_of_runs([source.pk])


@describes_removal_of(User)
def work_of_user(user: User) -> Lines:
    if runs := _runs(Run.objects.filter(upload__user=user)):
        yield Stays(f"{runs}, which only an admin can then delete")
    if notes := Note.objects.filter(author=user.username).count():
        yield Stays(f"{counted(notes, 'note')}, under the user's name")
    yield from _links_made_by(user.username)


@describes_removal_of(Token)
def work_of_token(token: Token) -> Lines:
    if runs := _runs(Run.objects.filter(upload__token=token)):
        yield Stays(f"{runs}, uploaded with it")
    yield from _links_made_by(token.name)


def _telemetry_of_runs(source_ids: Iterable[int]) -> Lines:
    fetches = HistoryFetch.objects.filter(source__in=source_ids)
    if runs := _runs(Run.objects.filter(pk__in=fetches.values("run"))):
        yield Goes(f"The telemetry that is still to be fetched for {runs}")
    copies = KeptRecording.objects.filter(source__in=source_ids)
    if runs := _runs(Run.objects.filter(pk__in=copies.values("run"))):
        yield Stays(f"The telemetry that is kept with {runs}")


def _links_made_by(name: str) -> Lines:
    links = ShareLink.objects.filter(created_by=name, revoked_at=None)
    if slugs := list(links.values_list("experiment__slug", flat=True)):
        yield Stays(f"{counted(len(slugs), 'share link')} to {named(sorted(set(slugs)))}, still open")


def _runs(runs: QuerySet[Run]) -> str:
    """Words runs as "3 runs in nightly and pgo". Empty if there are none."""
    slugs = sorted(runs.values_list("experiment__slug", flat=True).distinct())
    return f"{counted(runs.count(), 'run')} in {named(slugs)}" if slugs else ""
