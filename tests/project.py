"""A user's project folder, driven through the command line."""

import json

from click.testing import CliRunner
from ruamel.yaml import YAML

from ssa.cli import main
from tests.loans import loans

RESULT_TABLES = ["batches", "drift", "bins", "checks", "data_findings", "reports", "alerts"]
BOOKKEEPING = {"judged_at", "opened_at", "resolved_at", "announced_at", "evidence"}


def ssa(*arguments, status=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert status in {None, result.exit_code}, result.output
    return result


class Project:
    def __init__(self, folder, config="monitor.yaml"):
        self.folder, self.config = folder, folder / config
        self.settings = {
            "name": "loans",
            "model": "tests.loans:risk",
            "training": "train.csv",
            "holdout": "holdout.csv",
            "batches": "incoming/*",
            "target": "bad",
        }
        for part in "incoming", "outcomes":
            (folder / part).mkdir(parents=True, exist_ok=True)

    def configure(self, **settings):
        self.settings |= settings
        YAML(typ="safe").dump(self.settings, self.config)
        return self

    def start(self, **settings):
        loans(3000, seed=1001).to_csv(self.folder / "train.csv", index=False)
        loans(2000, seed=1002).to_csv(self.folder / "holdout.csv", index=False)
        self.configure(**settings).ssa("baseline")
        return self

    def deliver(self, name, frame):
        frame.to_csv(self.folder / "incoming" / name, index=False)

    def tell(self, name, frame):
        frame.to_csv(self.folder / "outcomes" / name, index=False)

    def metrics(self, batch):
        return dict(self.rows(f"SELECT metric, value FROM performance WHERE batch = '{batch}'"))

    def ssa(self, command, *arguments, status=0):
        return ssa(command, self.config, *arguments, status=status)

    def json(self, command, *arguments, status=0):
        return json.loads(self.ssa(command, *arguments, "--json", status=status).stdout)

    def run(self, *arguments, status=0):
        return self.json("run", *arguments, status=status)

    def sql(self, query):
        return self.json("sql", query)

    def rows(self, query):
        return [tuple(row.values()) for row in self.sql(query)]

    def statuses(self):
        return dict(self.rows("SELECT batch, status FROM batches"))

    def alerts(self, *columns):
        listed = self.json("alerts", "--all")
        return [tuple(alert[name] for name in columns or ["kind", "variable", "state"]) for alert in listed]

    def everything(self):
        """Every published table, with no times."""
        columns = self.rows(
            "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal"
        )
        timed = {name for _, name, kind in columns if kind.startswith("TIMESTAMP")}
        tables = self.rows("SELECT table_name FROM duckdb_tables()")
        return self.results({*timed, "stamp", "attempts"}, [name for (name,) in tables])

    def results(self, without=(), tables=RESULT_TABLES):
        """All that was concluded, with no times."""
        return {
            table: sorted(
                (
                    {k: v for k, v in row.items() if k not in {*BOOKKEEPING, *without}}
                    for row in self.sql(f"FROM {table}")
                ),
                key=repr,
            )
            for table in tables
        }
