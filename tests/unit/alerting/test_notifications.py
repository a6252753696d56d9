import pytest

from ssa.alerting.notifications import for_channel, unreported
from tests.unit.alerting.timelines import alert

TOLD = alert(1, notified="warning")
TOLD_CRITICAL = alert(1, "critical", notified="critical")


@pytest.mark.parametrize(
    ("alerts", "ids"),
    [
        ([alert(1), alert(2)], [1, 2]),
        ([TOLD], []),
        ([alert(1, "critical", notified="warning")], [1]),
        ([alert(1, notified="critical")], []),
        ([alert(1), alert(2, "critical", cause_id=1)], [2]),
        ([TOLD, alert(2, cause_id=1)], []),
        ([TOLD, alert(2, "critical", cause_id=1)], [2]),
        ([TOLD_CRITICAL, alert(2, "critical", "refresh", cause_id=1)], [2]),
        ([alert(1, "critical"), alert(2, "critical", "refresh", cause_id=1)], [2]),
        ([TOLD_CRITICAL, alert(2, "critical", "refresh", cause_id=1, notified="critical")], []),
    ],
)
def test_a_cause_is_told_once_and_again_if_it_worsens_or_asks_for_a_refresh(alerts, ids):
    assert [each.id for each in unreported(alerts)] == ids


OVER = alert(3, "critical", state="resolved")


@pytest.mark.parametrize(
    ("alerts", "least", "expected"),
    [
        ([], "warning", None),
        ([alert(1)], "critical", None),
        ([alert(1)], "warning", ([1], 0, "warning")),
        ([alert(1), alert(2, "critical"), OVER], "warning", ([1, 2], 1, "critical")),
        ([alert(1), alert(2, "critical"), OVER], "critical", ([2], 1, "critical")),
        ([OVER], "warning", ([], 1, "warning")),
        ([OVER], "critical", None),
    ],
)
def test_a_channel_hears_its_severities_and_nobody_is_paged_for_what_is_over(alerts, least, expected):
    news = for_channel(alerts, least)
    assert (news and ([each.id for each in news.current], news.over, news.severity)) == expected
