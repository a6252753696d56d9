"""Keep the dashboard's folder in step with the published database."""

import hashlib
import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from ssa.report.paths import MONITORS
from ssa.store import published
from ssa.store.database import PRIVATE, Store

RECORD = ".drawn.json"
_HERE = Path(__file__).parent


def write(store: Path, *, rebuild: bool = False) -> Path:
    """Draw the pages whose rows have changed, or all of them. Returns the overview's path."""
    folder = store / "dashboard"
    published.stamp(store)  # with nothing published, fail before making a folder
    if rebuild and (store / PRIVATE).exists():
        with Store.open(store, ""):  # an earlier version may have published it, with an earlier schema
            pass
    (folder / "assets").mkdir(parents=True, exist_ok=True)
    with FileLock(store / "dashboard.lock"):
        # Taken before reading, so that a copy published meanwhile is drawn by the next call.
        now = {"stamp": published.stamp(store), "design": _design()}
        record, present = {} if rebuild else _record(folder), _present(folder)
        drawn = record.get("files", {}) if record.get("design") == now["design"] else {}
        if record.get("stamp") != now["stamp"] or not drawn or drawn.keys() != present:
            files = _update(store, folder, {path: drawn.get(path) for path in present})
            _put(folder, RECORD, json.dumps(now | {"files": files}).encode())
    return folder / "index.html"


def _update(store: Path, folder: Path, drawn: dict[str, str | None]) -> dict[str, str]:
    from ssa.report import pages  # a call with nothing to draw need not wait for Jinja

    with published.reading(store) as select:
        plan, assets = pages.planned(select), _assets()
        wanted = dict.fromkeys(assets, "copied") | {page.path: page.digest for page in plan}
        kept = {path: digest for path, digest in wanted.items() if drawn.get(path) == digest}
        # If this is cut short, the record vouches only for the files that it was not going to touch.
        _put(folder, RECORD, json.dumps({"design": _design(), "files": kept}).encode())
        for path in assets.keys() - kept.keys():
            _put(folder, path, assets[path].read_bytes())
        for page, html in pages.drawn(select, [page for page in plan if page.path not in kept]):
            _put(folder, page.path, html.encode())
    for path in drawn.keys() - wanted.keys():
        (folder / path).unlink(missing_ok=True)
    return wanted


def _assets() -> dict[str, Path]:
    plotly = find_spec("plotly")  # found without importing it
    assert plotly
    assert plotly.origin
    return {
        "assets/plotly.min.js": Path(plotly.origin).with_name("package_data") / "plotly.min.js",
        "assets/dashboard.js": _HERE / "templates" / "dashboard.js",
    }


def _design() -> str:
    """Changes with the code that draws, so that an upgrade redraws everything."""
    sources = [path for root in (_HERE, _HERE.with_name("markup")) for path in root.rglob("*.*")]
    digest = hashlib.sha256(repr([path.stat().st_size for path in _assets().values()]).encode())
    for path in sorted(path for path in sources if path.suffix in {".py", ".html", ".css", ".js"}):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _record(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _present(folder: Path) -> set[str]:
    paths = {path for path in ["index.html", *_assets()] if (folder / path).exists()}
    for parent, _, names in os.walk(folder / MONITORS):
        within = Path(parent).relative_to(folder).as_posix()
        paths |= {f"{within}/{name}" for name in names if name.endswith(".html")}
    return paths


def _put(folder: Path, path: str, content: bytes) -> None:
    draft = folder / ".draft"
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        draft.replace(folder / path)
    finally:
        draft.unlink(missing_ok=True)
