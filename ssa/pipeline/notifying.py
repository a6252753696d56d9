"""Deliver the outbox. A message is marked only once it is sent, so a crash may repeat one and loses none."""

import logging

from filelock import FileLock

from ssa import notify
from ssa.config import Config
from ssa.pipeline.steps import open_store
from ssa.store import outbox
from ssa.store.database import Store

_UNDELIVERED = "A notification to %s was not delivered: %s. The next run tries again."
log = logging.getLogger(__name__)


def fill_outbox(store: Store, config: Config) -> None:
    """Queue each channel's message, in the transaction that changed the alerts."""
    outbox.fill(store, {channel.env: channel.severity for channel in config.notify})


def send_notifications(config: Config) -> None:
    """Send what is queued, in order. A message that fails is left for the next run, and holds up no other."""
    if not config.notify:
        return
    # The store is not held while a service is waited for, so two runs need a lock of their own.
    with FileLock(config.store_folder / "outbox.lock"):
        with open_store(config) as store:
            waiting = outbox.waiting(store)
        channels = {channel.env for channel in config.notify}
        for message in (message for message in waiting if message["channel"] in channels):
            channel, pages = message["channel"], [notify.Page(*page) for page in message["pages"]]
            failure = notify.send(channel, message["severity"], message["title"], message["body"], pages)
            with open_store(config) as store:
                outbox.note_attempt(store, message["id"], failure)
            if failure:
                log.warning(_UNDELIVERED, channel, failure)
