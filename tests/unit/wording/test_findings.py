import pytest

from ssa.drift import findings
from ssa.profiling.disclosure import Extent
from ssa.wording.findings import describe
from tests.unit.batches import fitted

REGION = next(variable for variable in fitted().distribution.inputs if variable.name == "region")
NORTH, WEST = ((REGION, [bin.name for bin in REGION.bins].index(level)) for level in ("north", "west"))
DEBT = ("debt", 400, 0.4)

WORDS = [
    (findings.Empty("debt", 1000, 1.0), "debt: every row is blank"),
    (findings.Constant("debt", 1000, 1.0), "debt: every row has the same value"),
    (findings.Blanks(*DEBT, 0.1), "debt: Missing rose from 10% to 40%"),
    (findings.Spike(*DEBT, 0.0, -999), "debt: the single value -999 rose from 0% to 40%"),
    (
        findings.Mismatch("(forecast)", 400, 0.4, False),
        "(forecast): about 40% of the logged values do not follow their row's inputs, as if shuffled",
    ),
    (findings.FailedRule(*DEBT, "at most 60"), "debt: 40% of rows fail at most 60"),
    (findings.Unscored("(forecast)", 1, 0.001), "1 row could not be scored, or came with no forecast"),
    (findings.OutOfRange(*DEBT, None), "debt: 40% of rows have a value, where training had none"),
    (
        findings.OutOfRange(*DEBT, Extent(0, 80, exact=False), feed_fault=True),
        "debt: 40% of rows lie outside training's range of about 0 to 80, as if its unit had changed",
    ),
    (findings.Spike(*DEBT, 0.0, None), "debt: a single value rose from 0% to 40%"),
    (
        findings.NewLevels("job", 400, 0.4, (), 100),
        "job: 40% of rows have levels that training never saw, each on too few rows to name",
    ),
    (
        findings.NewLevels("job", 400, 0.4, ("a",), 100),
        "job: 40% of rows have levels that training never saw: such as 'a'",
    ),
    (
        findings.OutOfRange(*DEBT, Extent(1, 80), 7654),
        "debt: 40% of rows lie outside training's range of 1 to 80, as far out as 7654",
    ),
    (
        findings.BadJoin(*DEBT),
        "debt: about 40% of its values no longer fit the rest of their row, as after a bad join",
    ),
    (
        findings.VanishedBlanks(None, 0, 0.0, (("debt", 0.2), ("age", 0.1))),
        "Blanks have vanished from 2 inputs (debt had 20% and age had 10%): "
        "incomplete rows are probably dropped or filled before they arrive",
    ),
    (
        findings.NewLevels("job", 400, 0.4, ("a", "b"), 2),
        "job: 40% of rows have levels that training never saw: 'a' and 'b'",
    ),
    (
        findings.NewLevels("job", 400, 0.4, tuple("abcdef"), 6),
        "job: 40% of rows have levels that training never saw: such as 'a', 'b', 'c', 'd' and 'e'",
    ),
    (
        findings.WithinSegment("home", 400, 0.4, NORTH, WEST, 0.3, 0.1),
        "home: where region is north, west fell from 30% to 10%",
    ),
    (
        findings.ThinPockets(None, 400, 0.4, 0.01, ((0.3, NORTH, WEST),)),
        "Rows in pockets that training barely covered rose from 1% to 40%: "
        "30% where region is north and region is west",
    ),
]


@pytest.mark.parametrize(("finding", "words"), WORDS)
def test_a_finding_in_words(finding, words):
    assert describe(finding) == words


def test_every_kind_of_finding_has_a_case():
    assert {type(finding) for finding, _ in WORDS} == set(findings.Finding.__subclasses__())
