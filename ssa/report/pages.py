"""Which pages there are, and what each is drawn from."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssa.markup.rendering import environment
from ssa.profiling.windows import GRAINS, Window
from ssa.report import rows, standing, timeline
from ssa.report.rows import Monitor, grouped
from ssa.store.database import Row
from ssa.store.published import Select

TEMPLATES = Path(__file__).with_name("templates")
BATCHES_AT_ONCE = 100


@dataclass(frozen=True)
class Page:
    """A page to draw: its place, its template, and what it shows."""

    path: str
    template: str
    facts: Row
    """Small, and enough to tell whether the page has changed. The bulk is fetched only to draw it."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.facts).encode()).hexdigest()[:16]


def planned(select: Select) -> list[Page]:
    """Each comes after the pages that lie beneath it."""
    monitors, pages = rows.monitors(select), list[Page]()
    standings = [standing.of(monitor) for monitor in monitors]
    for monitor, state in zip(monitors, standings, strict=True):
        pages += _of_monitor(monitor, state)
    [copy] = select("SELECT max(published_at) AS published_at FROM monitors")
    standings.sort(key=lambda state: standing.gravity(state["status"]))
    return [*pages, Page("index.html", "overview.html", copy | {"standings": standings})]


def drawn(select: Select, pages: Sequence[Page]) -> Iterator[tuple[Page, str]]:
    """Each page with its HTML."""
    by_baseline = defaultdict(list)
    for page in pages:
        if batch := page.facts.get("batch"):
            by_baseline[batch["monitor"], batch["baseline"]].append(page)
    for (monitor, version), group in by_baseline.items():
        model = rows.model(select, monitor, version, ["importance"])
        for start in range(0, len(group), BATCHES_AT_ONCE):
            part = group[start : start + BATCHES_AT_ONCE]
            names = [page.facts["batch"]["batch"] for page in part]
            for page, details in zip(part, rows.details(select, monitor, version, names), strict=True):
                yield page, _html(page, model | details | _of_batch(page, details))
    for page in pages:
        if "batch" not in page.facts:
            yield page, _html(page, _bulk(select, page))


def _of_monitor(monitor: Monitor, state: Row) -> Iterator[Page]:
    def page(file: str, template: str, version: int, **facts: object) -> Page:
        return Page(f"{monitor.folder}/{file}", template, {"name": monitor.name, "version": version, **facts})

    findings = grouped(monitor.findings, "baseline")
    baselines = {row["baseline"]: row | {"findings": findings[row["baseline"]]} for row in monitor.baselines}
    for version, baseline in baselines.items():
        path = f"model-{version}.html"
        yield page(path, "model.html", version, baseline=baseline, current=monitor.baseline)
    rejected = [[batch] for batch in monitor.batches if batch["status"] == "rejected"]
    for series in *map(monitor.series, GRAINS), *rejected:
        links = [None, *(batch["page"] for batch in series), None]
        for batch, before, after in zip(series, links, links[2:], strict=False):
            version = batch["baseline"]
            yield page(batch["page"], "batch.html", version, batch=batch, before=before, after=after)
            if batch["review"]:
                month = _month(monitor, batch) | {"baseline": baselines[version]}
                yield page(batch["review"], "review.html", version, batch=batch, **month)
    yield page("index.html", "monitor.html", monitor.baseline, monitor=monitor, standing=state)


def _month(monitor: Monitor, month: Row) -> Row:
    window: Window = month["window"]
    members = [b for b in monitor.batches if b["baseline"] == month["baseline"] and b["day"] in window]
    names, known = {batch["batch"] for batch in members}, {batch["batch"] for batch in monitor.batches}
    so_far = {batch["batch"] for batch in monitor.batches if batch["day"] and batch["day"] <= month["day"]}

    def concerns(alert: Row) -> bool:
        batches = alert["batches"] or []
        if known.isdisjoint(batches):  # it is not about batches, so it belongs to when it opened
            return alert["opened_at"].date() in window
        within = names if alert["state"] == "resolved" else names | so_far
        return alert["baseline"] == month["baseline"] and not within.isdisjoint(batches)

    alerts = list(filter(concerns, monitor.alerts))
    ids = {alert["id"] for alert in alerts}
    unresolved = standing.unresolved(alerts)
    statuses = [month["status"], *(alert["severity"] for alert in unresolved)]
    statuses += [month["outcomes"]] * (month["outcomes"] in {"warning", "critical"})
    return {
        "status": min(statuses, key=standing.gravity),
        "members": [batch for batch in members if batch is not month],
        "whole": month["day"] == window.last_day,
        "unresolved": unresolved,
        "causes": standing.causes(alerts),
        "resolved": [alert for alert in alerts if alert["state"] == "resolved"],
        "history": [
            row
            for row in monitor.history
            if (row["alert"] in ids if row["alert"] else row["happened_at"].date() in window)
        ],
    }


def _of_batch(page: Page, details: Row) -> Row:
    charts = {}
    for variable, bins in grouped(details["bins"], "variable").items():
        charts[variable] = {"names": [row["bin"] for row in bins], "ranges": [row["range"] for row in bins]}
        for side, column in ("baseline", "baseline_rows"), ("batch", "rows"):
            total = sum(row[column] for row in bins) or 1
            charts[variable][side] = [round(row[column] / total, 4) for row in bins]
    if page.template != "review.html":
        return {"charts": charts}
    from importlib.metadata import version  # slow to import, and seldom needed

    return {"charts": charts, "software": version("ssa-monitor")}


def _bulk(select: Select, page: Page) -> Row:
    if monitor := page.facts.get("monitor"):
        return {"months": timeline.months(monitor), "views": timeline.views(select, monitor)}
    if page.template != "model.html":
        return {}
    model = rows.model(select, page.facts["name"], page.facts["version"])
    return model | {"segments": grouped(model["segments"], "variable")}


def _html(page: Page, bulk: Row) -> str:
    template = environment(TEMPLATES).get_template(page.template)
    return template.render(page.facts | bulk, root="../" * page.path.count("/"))
