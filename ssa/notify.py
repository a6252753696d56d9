"""Send a message through Apprise. Its address holds secrets, so it is never stored, logged or shown."""

import logging
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

_KINDS = {"critical": "failure", "warning": "warning", "ok": "success"}


class Page(NamedTuple):
    """News of one cause. It opens or updates the incident that has its key, or with `ok` resolves it."""

    key: str
    severity: str
    body: str


def send(variable: str, severity: str, title: str, body: str, pages: Sequence[Page]) -> str | None:
    """Send to the address in an environment variable. Returns why that failed, if it did.

    PagerDuty gets the `pages`, each cut to its limit. Other services get the message, split if need be.
    """
    import apprise
    from apprise.plugins.pagerduty import NotifyPagerDuty

    # Apprise logs parts of addresses, and so do the libraries below it.
    for name in "apprise", "urllib3":
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    if not (address := os.environ.get(variable)):
        return f"the environment variable {variable} is not set"
    services = apprise.Apprise()
    if not services.add(address):
        return f"{variable} does not hold an Apprise URL"
    sent = []
    for service in services:
        if isinstance(service, NotifyPagerDuty):
            for page in pages:
                service.dedup, service.action = page.key, "map"
                sent.append(_notify(service, page.severity, "", page.body, "truncate"))
        else:
            sent.append(_notify(service, severity, title, body, "split"))
    return None if all(sent) else "the service could not be reached, or refused it"


def _notify(service: Any, severity: str, title: str, body: str, overflow: str) -> bool:
    """The address's own `overflow` stands. Apprise's default leaves it to the service, which may refuse."""
    import apprise

    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode(overflow)
    kind = apprise.NotifyType(_KINDS[severity])
    return bool(apprise.Apprise(service).notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT))
