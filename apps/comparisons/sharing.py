"""Links that open one experiment, read-only, without an account."""

import secrets

from django.http import Http404
from django.utils import timezone

from apps.accounts.tokens import digest_of
from apps.comparisons.models import ShareLink
from apps.runs.models import Experiment

SECRET_PATTERN = r"[A-Za-z0-9_-]{1,100}"


def issue_link(experiment: Experiment, name: str = "", created_by: str = "") -> tuple[ShareLink, str]:
    secret = secrets.token_urlsafe(32)
    return experiment.share_links.create(name=name, created_by=created_by, digest=digest_of(secret)), secret


def revoke_link(link: ShareLink) -> None:
    ShareLink.objects.filter(pk=link.pk, revoked_at=None).update(revoked_at=timezone.now())


def shared_experiment(secret: str) -> Experiment:
    link = (
        ShareLink.objects.select_related("experiment")
        .filter(digest=digest_of(secret), revoked_at=None)
        .first()
    )
    if link is None:
        raise Http404
    return link.experiment
