"""Notifications, against real HTTP and SMTP servers on loopback."""

import email.policy

import pytest
from aiosmtpd.controller import Controller

from tests.conftest import SECRET, free_port
from tests.e2e.test_alerts import live
from tests.loans import loans, with_blanks


@pytest.fixture
def daily(project, hook):
    return project.start(time="at", notify=[{"env": "CHAT"}, {"env": "PAGER", "severity": "critical"}])


def test_a_cause_is_told_once_at_each_stage_and_routed_by_severity(daily, hook):
    told = []
    for day, letter in enumerate("wwDDD", 1):
        live(daily, letter, day)
        told.append([channel for channel, *_ in hook.got])
        last, hook.got = hook.got or None, []
        if day == 4:
            assert "Retrain the model" in last[0][2]
    assert told == [["chat"], [], ["chat", "pager"], ["chat", "pager"], []]


def test_the_end_is_told_to_the_channels_that_heard_of_it(daily, hook):
    live(daily, "w")
    live(daily, "F", 2)
    hook.got.clear()
    live(daily, "w", 3)
    [(feed,)] = daily.rows("SELECT id FROM alerts WHERE kind = 'feed'")
    end = f"Alert {feed} is over (feed: debt). Gone by 2026-03-03."
    assert hook.got == [(channel, "loans: resolved alerts", end) for channel in ["chat", "pager"]]
    hook.got.clear()
    daily.ssa("alerts", "--resolve", 1, "--why", "The campaign ended.")
    assert [
        (channel, body.endswith("tester resolved it: The campaign ended.")) for channel, _, body in hook.got
    ] == [("chat", True)]
    daily.run()
    assert len(hook.got) == 1


def test_drift_that_comes_and_goes_pages_once_and_its_end_waits_for_a_quiet_week(daily, hook):
    for day, letters in (1, "D"), (2, "."), (3, "D"), (4, "......"):
        live(daily, letters, day)
    assert len(hook.got) == 2
    assert live(daily, ".", 10)["alerts"] == []
    assert daily.rows("SELECT severity FROM notifications WHERE channel = 'PAGER' ORDER BY id") == [
        ("critical",),
        ("ok",),
    ]


def test_a_channel_that_is_added_later_hears_once_of_what_is_open(project, hook):
    live(project.start(time="at"), "F.F")
    for channels in ["CHAT"], ["CHAT", "PAGER"], ["CHAT", "PAGER"]:
        project.configure(notify=[{"env": name} for name in channels]).run()
    assert [(channel, body[:34]) for channel, _, body in hook.got] == [
        (channel, "Alert 2 (with 1), since 2026-03-03") for channel in ["chat", "pager"]
    ]


def test_the_same_file_twice_is_one_notification(daily, hook):
    for name in "a.csv", "b.csv":
        daily.deliver(name, with_blanks(loans(500, day="2026-03-01")))
        daily.run()
    [(_, title, body)] = [message for message in hook.got if message[0] == "chat"]
    assert title == "loans: 1 critical alert"
    assert body.startswith("Alert 1, since 2026-03-01: debt: Missing rose from 0% to 60%.")


def test_a_backfill_sends_a_summary_and_pages_nobody_for_what_is_over(daily, hook):
    live(daily, "F.F.F.")
    assert hook.got == [
        ("chat", "loans: resolved alerts", "1 incident came and went; `ssa alerts --all` lists every one.")
    ]


def test_a_message_waits_until_it_is_delivered_and_the_secret_goes_nowhere(daily, hook, caplog):
    caplog.set_level(0)
    hook.status = 500
    daily.deliver("a.csv", with_blanks(loans(500, day="2026-03-01")))
    shown = daily.ssa("run").output
    assert ("was not delivered" in shown, hook.got) == (True, [])
    hook.status = 200
    daily.run()
    daily.run()
    assert len(hook.got) == 2
    assert daily.rows("SELECT DISTINCT attempts, failure, delivered_at IS NULL FROM notifications") == [
        (2, None, False)
    ]
    assert SECRET not in shown + caplog.text
    with_url = daily.configure(notify=[{"env": f"json://host/{SECRET}"}]).ssa("run", status=2).output
    assert ("not the URL" in with_url, SECRET in with_url) == (True, False)


def test_mail_keeps_users_text_as_text(project, monkeypatch):
    class Inbox(list):
        async def handle_DATA(self, _server, _session, envelope):
            self.append(envelope)
            return "250 OK"

    port, inbox = free_port(), Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        address = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=ssa@example.invalid&to=ops@example.invalid"
        monkeypatch.setenv("MAIL", address)
        project.start(notify={"env": "MAIL"}).deliver("a.csv", loans(300).assign(job="<b>x</b>"))
        project.run()
    finally:
        server.stop()
    [envelope] = inbox
    mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (envelope.rcpt_tos, mail["Subject"][:8]) == (["ops@example.invalid"], "loans: 1")
    assert (mail.get_content_type(), "'<b>x</b>'" in mail.get_content()) == ("text/plain", True)
