"""Write a store with markers in it, as `write.py` does: python -m tests.e2e.releases.write_markers ARCHIVE"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests import markers
from tests.e2e.releases.write import anonymous

if __name__ == "__main__":
    os.environ |= {"SSA_USER": "tester", "PREFECT_API_URL": ""}
    os.environ.pop("CHAT", None)  # so that its message stays unsent
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "x:xz") as archive:
        folder = Path(scratch)
        project = markers.start(folder, slices="job", notify={"env": "CHAT"}, detectors=markers.DETECTORS)
        markers.plant(project)
        project.run("--cadence", "monthly", status=1)
        project.ssa("evaluate", status=1)
        for alert, state in project.alerts("id", "state"):
            if state == "open" and alert % 2:
                project.ssa("alerts", "--ack", alert)
        shutil.rmtree(folder / "ssa-data/dashboard")
        for source in folder.rglob("*.csv"):
            source.unlink()
        archive.add(folder, ".", filter=anonymous)
