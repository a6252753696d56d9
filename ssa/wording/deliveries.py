"""What became of a delivery. Each sentence follows the file's name."""

from collections.abc import Mapping

from ssa.formatting import counted

DOUBTS = {
    "shared_id": "has {} that share an id and time but differ; each counts",
    "chance": "has {} that may be like earlier ones by chance, so both count; a unique `id` would settle it",
    "rescored": "has {} that may repeat, correct or rescore another file's, so both count; `time` would say",
    "overwritten": "no longer holds {} that it gave before; those still count",
    "history": "changes {} that an earlier baseline scored; those keep their inputs and forecasts",
    "uncompared": "has {} whose ids were read by an earlier version; those keep their inputs and forecasts",
    "closed": "restates a day that is past retention or under an earlier baseline, so {} of it are left out",
    "unkept": "adds {} to a day whose earlier records are not kept; a repeat among them counts twice",
}


def message(file: str, repeats: str | None, replaced: int, doubts: Mapping[str, int]) -> str | None:
    """`repeats` is the file that already held its rows. `doubts` has the rows for some of `DOUBTS`."""
    clauses = [f"repeats {'what it held before' if repeats == file else repeats}"] if repeats else []
    clauses += [f"replaces {counted(replaced, 'earlier row')}"] if replaced else []
    clauses += [DOUBTS[kind].format(counted(rows, "row")) for kind, rows in doubts.items() if rows]
    return ". It ".join(clauses) or None
