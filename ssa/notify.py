"""Send a message through Apprise. Its address holds secrets, so it is never stored, logged or shown."""

import logging
import os


def send(variable: str, severity: str, title: str, body: str) -> str | None:
    """Send to the address in an environment variable. Returns why that failed, if it did."""
    import apprise

    # Apprise logs parts of addresses, and so do the libraries below it.
    for name in "apprise", "urllib3":
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    if not (address := os.environ.get(variable)):
        return f"the environment variable {variable} is not set"
    sender = apprise.Apprise()
    if not sender.add(address):
        return f"{variable} does not hold an Apprise URL"
    kinds = {"critical": apprise.NotifyType.FAILURE, "ok": apprise.NotifyType.SUCCESS}
    kind = kinds.get(severity, apprise.NotifyType.WARNING)
    if not sender.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
        return "the service could not be reached, or refused it"
    return None
