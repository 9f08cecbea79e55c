"""Sends messages with Apprise. Allows only network services, and masks a URL's secrets in errors."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from apps.alerts.pagers import tie_to_incident
from apps.collectors.address_check import check_address
from apps.collectors.model import PollFailed

# Apprise can also write to the worker's own system log and desktop, which is not for users to ask.
SCHEMES = re.compile(
    r"(mailto|json|form|xml|workflow|mmost|rocket|matrix|ntfy|gotify)s?://"
    r"|(https|slack|discord|gchat|tgram|pagerduty|opsgenie)://"
)
# Options by which a service would read one of the worker's files.
FILE_OPTIONS = re.compile(r"[?&;][\s+]*(template|pgp\w*|\w*key_?file|config|attach\w*)[\s+]*=", re.IGNORECASE)
MIN_SECRET_CHARS = 4


class NotSent(Exception):
    pass


def _load_service(url: str) -> Any:
    import apprise  # loads its many services, which takes a second

    return apprise.Apprise.instantiate(
        url, asset=apprise.AppriseAsset(app_id="BenchHub", app_desc="BenchHub", async_mode=False)
    )


def service_of(url: str) -> str:
    """Check a URL and return its service's name, such as Slack. A ValueError never quotes the URL."""
    if not SCHEMES.match(url.lower()):
        raise ValueError("Give an Apprise URL, such as mailtos://…, slack://… or, for a webhook, jsons://….")
    if FILE_OPTIONS.search(unquote(url)):
        raise ValueError("Options that name a file, such as `template`, are not allowed.")
    if (service := _load_service(url)) is None:
        raise ValueError(
            "Apprise cannot read this URL. For a plain webhook, write jsons:// in place of https://."
        )
    try:
        with suppress(ValueError):  # a name, not an address
            check_address(str(service.host or "").strip("[]"))
    except PollFailed as error:
        raise ValueError(str(error)) from error
    return str(service.service_name)


def send(url: str, title: str, body: str, tone: str, incident: str) -> None:
    """Sends one message, or raises NotSent. Apprise sets its own timeouts.

    `tone` is failure, success or info. `incident` is the same for an alarm and its all-clear, and for no
    other message.
    """
    import apprise

    if (service := _load_service(url)) is None:
        raise NotSent("Apprise can no longer read the channel's URL. Give it again.")
    tie_to_incident(service, incident, is_over=tone == "success")
    sender = apprise.Apprise(service)
    # Declared as text, so that a host's or variant's name cannot become markup or a mention.
    result = sender.notify(body, title, notify_type=tone, body_format=apprise.NotifyFormat.TEXT)
    if not result:
        logged = " ".join(entry.message for entry in result.logs() if entry.level in ("WARNING", "ERROR"))
        raise NotSent(_mask_url_parts(url, logged)[:500] or "The service did not accept the message.")


def _mask_url_parts(url: str, text: str) -> str:
    """Mask every part of `url` in `text`. Any part may be the secret, even the host."""
    address = url.partition("://")[2]
    parts = {form for part in re.split(r"[/:@?&=#,]", address) for form in (part, unquote(part))}
    for part in sorted(parts, key=len, reverse=True):
        if len(part) >= MIN_SECRET_CHARS:
            text = re.sub(re.escape(part), "***", text, flags=re.IGNORECASE)
    return text
