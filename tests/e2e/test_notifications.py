"""Notifications, against real HTTP and SMTP servers on loopback."""

import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins import pagerduty

from ssa import notify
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
    assert [(channel, "Alert 2 (with 1), since 2026-03-03" in body) for channel, _, body in hook.got] == [
        (channel, True) for channel in ["chat", "pager"]
    ]


def test_the_same_file_twice_is_one_notification(daily, hook):
    for name in "a.csv", "b.csv":
        daily.deliver(name, with_blanks(loans(500, day="2026-03-01")))
        daily.run()
    [(_, title, body)] = [message for message in hook.got if message[0] == "chat"]
    assert title == "loans: 1 critical alert"
    assert body.startswith("Mend the feed")
    assert "Alert 1, since 2026-03-01: debt: Missing rose from 0% to 60%." in body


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


@pytest.fixture
def pager(monkeypatch):
    """A stand-in for PagerDuty's Events API, which keeps its open incidents by key."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            summary = event.get("payload", {}).get("summary", "")
            refused = len(summary) > 1024 or server.refuses(summary)
            if not refused and event["event_action"] == "trigger":
                server.incidents[event["dedup_key"]] = summary
            elif not refused:
                server.incidents.pop(event["dedup_key"], None)
            self.send_response(400 if refused else 202)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.incidents, server.refuses = {}, lambda _: False
        for region in pagerduty.PAGERDUTY_API_LOOKUP:
            monkeypatch.setitem(
                pagerduty.PAGERDUTY_API_LOOKUP, region, f"http://127.0.0.1:{server.server_port}"
            )
        monkeypatch.setattr(pagerduty.NotifyPagerDuty, "request_rate_per_sec", 0)
        monkeypatch.setenv("DUTY", f"pagerduty://routing@{SECRET}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_one_cause_is_one_pagerduty_incident_and_resolves_there(project, pager):
    project.start(time="at", notify={"env": "DUTY", "severity": "critical"})
    steps = []
    for day, letter in enumerate("DD", 1):
        live(project, letter, day)
        steps += [summary.split(" Alert")[0] for summary in pager.incidents.values()]
    assert (len(steps), steps[-1].startswith("Retrain the model")) == (2, True)
    live(project, "F", 3)
    assert len(pager.incidents) == 2
    live(project, "D", 4)
    assert [summary[:7] for summary in pager.incidents.values()] == ["Retrain"]
    project.ssa("alerts", "--resolve", 1, "--why", "Retrained.")
    assert pager.incidents == {}


def test_a_refused_page_blocks_no_other_and_is_dropped_once_its_cause_is_over(project, pager):
    project.start(time="at", notify={"env": "DUTY"})
    pager.refuses = lambda summary: "Mend the feed" in summary
    live(project, "F")
    live(project, "D", 2)
    assert len(pager.incidents) == 1
    pager.refuses = lambda _: False
    project.run()
    assert ["Mend the feed" in summary for summary in pager.incidents.values()] == [False]
    assert project.rows("SELECT id FROM notifications WHERE delivered_at IS NULL") == [(1,)]


def test_long_messages_fit_the_service(pager, hook, monkeypatch):
    pages = [notify.Page(str(n), "critical", "Mend the feed. " + "word " * 400) for n in range(5)]
    assert notify.send("DUTY", "critical", "title", "body", pages) is None
    assert [summary[:14] for summary in pager.incidents.values()] == ["Mend the feed."] * 5

    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 600)
    assert notify.send("CHAT", "critical", "title", pages[0].body, pages) is None
    assert max(len(body) for *_, body in hook.got) <= 600
    assert sum(body.count("word") for *_, body in hook.got) == 400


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
