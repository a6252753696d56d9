"""A finding in words."""

from ssa.drift import findings
from ssa.formatting import counted, listing, moved, number, percent
from ssa.profiling.binning import Segment
from ssa.profiling.disclosure import Extent

UNNAMED = ", each on too few rows to name"


def describe(finding: findings.Finding) -> str:
    """A sentence without its full stop."""
    name, share = finding.variable, percent(finding.share)
    match finding:
        case findings.Empty():
            return f"{name}: every row is blank"
        case findings.Constant():
            return f"{name}: every row has the same value"
        case findings.Blanks():
            return f"{name}: Missing {moved(finding.before, finding.share)}"
        case findings.VanishedBlanks(before=before):
            shares = listing([f"{name} had {percent(blanks)}" for name, blanks in before], most=3)
            why = "incomplete rows are probably dropped or filled before they arrive"
            return f"Blanks have vanished from {counted(len(before), 'input')} ({shares}): {why}"
        case findings.Spike(value=value):
            what = "a single value" if value is None else f"the single value {number(value)}"
            return f"{name}: {what} {moved(finding.before, finding.share)}"
        case findings.OutOfRange(bounds=Extent() as bounds, farthest=farthest):
            extent = str(bounds) if farthest is None else f"{bounds}, as far out as {number(farthest)}"
            hint = ", as if its unit had changed" * (finding.feed_fault and not finding.wild)
            return f"{name}: {share} of rows lie outside training's range of {extent}{hint}"
        case findings.OutOfRange():
            return f"{name}: {share} of rows have a value, where training had none"
        case findings.NewLevels(levels=levels):
            named = "such as " * (finding.distinct > len(levels[:5])) + listing(list(map(repr, levels[:5])))
            named = f": {named}" if levels else UNNAMED
            if finding.recased == finding.distinct:
                return f"{name}: {share} of rows have training's levels in other letter case{named}"
            some = ", some only by a change of letter case" * bool(finding.recased)
            return f"{name}: {share} of rows have levels that training never saw{some}{named}"
        case findings.BadJoin():
            misfits = f"about {share} of its values no longer fit the rest of their row"
            return f"{name}: {misfits}, as after a bad join"
        case findings.Mismatch(inverted=True):
            return f"{name}: the logged values run against their rows' inputs, as if they were inverted"
        case findings.Mismatch():
            return (
                f"{name}: about {share} of the logged values do not follow their row's inputs, as if shuffled"
            )
        case findings.WithinSegment(segment=(variable, i)):
            change = moved(finding.before, finding.after)
            return f"{name}: where {_segment(finding.given)}, {variable.bins[i].label} {change}"
        case findings.ThinPockets(pockets=pockets):
            places = [f"{percent(part)} where {_segment(a)} and {_segment(b)}" for part, a, b in pockets]
            named = listing(places)
            change = moved(finding.before, finding.share)
            return f"Rows in pockets that training barely covered {change}: {named}"
        case findings.FailedRule():
            return f"{name}: {share} of rows fail {finding.check}"
        case findings.Unscored():
            return f"{counted(finding.rows, 'row')} could not be scored, or came with no forecast"
    raise TypeError(finding)


def _segment(segment: Segment) -> str:
    return segment[0].statement(segment[1])
