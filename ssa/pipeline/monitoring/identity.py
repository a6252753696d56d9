"""When two rows are one record: by id and time, or else by content, if that is more than chance."""

from collections.abc import Collection, Iterator, Sequence

from scipy.special import betainc

from ssa.store.pairing import NEW, Agreement, Pairing

ALPHA = 0.001
MOST_PROBES = 40
"""Each reads both sides, and inputs that seldom vary can call for one for each input."""
_CONTENT = ["even", "odd"]


def pair_records(pairing: Pairing, *, by_id: bool, redatable: Collection[int]) -> int:
    """Pair by each key in turn, the strictest first. Returns the matches that were left as mere chance.

    `by_id` is false if nothing dates the records, since an id may be scored again. The stored parts in
    `redatable` may have the delivery's records under a wrong time.
    """
    doubtful = [0]

    def pair(key: Sequence[str], where: str = "true") -> None:
        if (agreement := pairing.propose(key, where)).rows and are_the_same(agreement):
            pairing.accept()
        else:
            doubtful.append(agreement.rows)

    if pairing.any_agree(["time", "id"]):
        if pairing.compared and any(pairing.any_agree(["time", "id", half]) for half in _CONTENT):
            pair(["time", "id", *_CONTENT, "details"])
            pair(["time", "id", *_CONTENT])
        if by_id:
            pair(["time", "id"], "id IS NOT NULL")
        for ignored in _mended_inputs(pairing):
            agreement = pairing.propose(["time", "id", pairing.inputs_but(ignored)])
            if agreement.rows and _chance(agreement, unseen=1) < ALPHA:
                pairing.accept()
            elif not agreement.within:
                doubtful.append(agreement.rows)
    if pairing.compared and pairing.mixes_ids():
        for lacking in "=", "<>":
            pair(["time", *_CONTENT], f"(part {lacking} {NEW}) = (id IS NULL)")
    if pairing.compared and redatable:
        pair(["id", *_CONTENT], f"part IN {[NEW, *redatable]}")
    return max(doubtful)


def are_the_same(agreement: Agreement) -> bool:
    """Whether a key tells records apart, as it does not if separate records share it about as often."""
    expected_under_one = agreement.within * agreement.share < 1 - agreement.share
    return not agreement.within or expected_under_one or agreement.whole or _chance(agreement) < ALPHA


def _chance(agreement: Agreement, unseen: int = 0) -> float:
    """The binomial test that agreeing pairs fall across the two sides no more often than within them.

    `unseen` pairs are added to those within: Laplace's allowance for a chance too small to have shown.
    """
    return float(betainc(agreement.across, agreement.within + unseen + 1, agreement.share))


def _mended_inputs(pairing: Pairing) -> Iterator[Sequence[int]]:
    """The inputs that a correction may have changed, in records that have no id to find them by.

    These are up to half of the inputs if all else in a part is as it was, or any one, found by bisection.
    """
    if pairing.compared < 2 or not pairing.any_agree(["time", "id"]):
        return
    yield from sorted(found for found in pairing.differing_inputs() if 0 < len(found) <= pairing.compared / 2)
    halves = {"odd": range(0, pairing.compared, 2), "even": range(1, pairing.compared, 2)}
    suspects = [ignored for kept, ignored in halves.items() if pairing.any_agree(["time", "id", kept])]
    for _ in range(MOST_PROBES):
        if not suspects:
            return
        if len(ignored := suspects.pop()) == 1:
            yield ignored
        else:
            split = ignored[::2], ignored[1::2]
            suspects += [
                part for part in split if pairing.any_agree(["time", "id", pairing.inputs_but(part)])
            ]
