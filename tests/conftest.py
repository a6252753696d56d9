import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from ssa import telemetry
from tests.project import Project

# The tests never see the developer's own Prefect server or profiles.
for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]
_prefect_home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ |= {"PREFECT_HOME": _prefect_home.name, "SSA_USER": "tester", "OMP_NUM_THREADS": "1"}
telemetry.switch_off()

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("REQUIRE_PUBLIC_DATA") else pytest.skip
        give_up("the public data sets are not beside this checkout")
    return folder


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
