"""Opens and closes incidents at paging services, which keep one open until it is closed."""

from functools import partial
from typing import Any

OPSGENIE = "Opsgenie"
# By Apprise's name for the service: its setting that names an incident.
KEY_SETTINGS = {
    "Pager Duty": "dedup",
    "FireHydrant": "dedup",
    "incident.io": "dedup",
    "Squadcast": "dedup",
    "Splunk On-Call": "entity_id",
    OPSGENIE: "alias",
}


def tie_to_incident(service: Any, key: str, is_over: bool) -> None:
    """Makes the service's next message open the incident of that key, or close it.

    A key or an action in the URL is overridden, or one all-clear would close every incident, or none.
    """
    from apprise import OverflowMode

    name = str(service.service_name)
    if name not in KEY_SETTINGS:
        return
    setattr(service, KEY_SETTINGS[name], key)
    service.overflow_mode = OverflowMode.TRUNCATE  # a message that is too long would be refused
    service.action = "new" if name == OPSGENIE else "map"
    if name == OPSGENIE:
        # One request for all responders: a second with the same alias is dropped as a duplicate.
        service.batch_size = service.default_batch_size
        if is_over:
            service.send = partial(_close_by_alias, service)


def _close_by_alias(service: Any, body: str, **_: object) -> bool:
    """Close an Opsgenie incident by its alias.

    Apprise closes only what the same object opened, and reports success when it knows of nothing.
    """
    import requests
    from apprise.plugins.opsgenie import OPSGENIE_API_LOOKUP

    url = f"{OPSGENIE_API_LOOKUP[service.region_name]}/{service.alias}/close"
    note = {"source": service.app_desc, "note": body}
    return bool(service._fetch(requests.post, url, note, {"identifierType": "alias"})[0])
