"""The messages that version 0.1.0 stored: their parts, and what is left of them to share."""

import re

import duckdb
import pytest

from ssa.errors import StoreError
from ssa.store import schema
from ssa.store.redaction import unquoted

MEND = "Mend the feed; this is no reason to refresh the model."
CHECK = "Check the feed. If the values are right and this lasts, refresh the model."
MEND_FILE = "Mend the file or the config, and the next run will take it."
MEND_CAUSE = "Mend the cause, and a run will follow within the hour."
RANGE = "debt: 40% of rows lie outside training's range of 1 to 80"
DRIFT = "debt: High (40 to 50) rose from 20% to 45%. This costs about 0.02 AUC."
NEW = "job: 40% of rows have levels that training never saw"
HITS = "logins reached its alert level on 3 events in 2026-03-01"

# What a rejected file's error said, and what may be shared of it.
ERRORS = [
    (
        "column 'debt', row 1,204: 'it\\'s' is not a number",
        "column 'debt', row 1,204: the value is not a number",
    ),
    ("column 'at', row 2: \"o'clock\" is not a time", "column 'at', row 2: the value is not a time"),
    (
        "column 'bad': 'maybe' is not an outcome; those are '0' and '1'",
        "column 'bad': a value is not an outcome; those are '0' and '1'",
    ),
    (
        "line 3 is not one JSON object, as JSON Lines needs: '{\"id\": 7'",
        "line 3 is not one JSON object, as JSON Lines needs",
    ),
    (
        "column 'job', row 9: the quote before 'Ann' makes one value of 40 rows",
        "column 'job', row 9: the quote makes one value of 40 rows",
    ),
    ("it cannot be read: Expected 3 columns, got 2: Ann,\n7", "it cannot be read"),
    ("Model m.pkl failed with ValueError: could not convert 'Ann'", "Model m.pkl failed with ValueError"),
    (
        "columns 'debt' and 'job' are missing. It has '42.714', '3', \"O'Neil\" and 4 more",
        "columns 'debt' and 'job' are missing",
    ),
    (
        "columns 'debt' and 'job' are missing. It has '42.714' and 'Ann'",
        "columns 'debt' and 'job' are missing",
    ),
    (
        "detector big: Conversion Error: Could not convert string 'Ann' to DOUBLE "
        "(It reads job as text; `types` can change that.)",
        "detector big: Conversion Error",
    ),
    ("detector big: Invalid Input Error: Could not parse 'Ann'", "detector big: Invalid Input Error"),
    ("Model m:f cannot be loaded. KeyError: 'Ann'", "Model m:f cannot be loaded. KeyError"),
    ("Model m:f returned {'Ann': 1}, which is not a forecast", "Model m:f returned what is not a forecast"),
    ("it has no column 'debt'", "it has no column 'debt'"),
]
# What happened, the next step, and what may be shared if that is less.
MESSAGES = [
    (DRIFT, MEND, None),
    (DRIFT, CHECK, None),
    (DRIFT, "Mend the feed if these are old levels renamed; refresh the model if they are new.", None),
    (DRIFT, "Mend the feed. If the rest of the change lasts, refresh the model.", None),
    (DRIFT, "If this lasts, refresh the model.", None),
    (DRIFT, "Keep an eye on it; the model needs no refresh for this.", None),
    (f"2026-03: {DRIFT}", "Retrain the model on recent data, then take a new baseline.", None),
    ("No material change in the watched inputs or the forecast, over 1,000 rows.", "", None),
    (
        "Too few rows to judge: 60, where 100 are needed. They will be pooled with the following days.",
        "",
        None,
    ),
    ("No new rows have arrived since 2026-03-01 09:30 UTC.", "Check whatever writes to in/*.csv.", None),
    (f"{RANGE}, as far out as -12,345.", CHECK, f"{RANGE}."),
    (
        f"{RANGE}, as far out as 1.5e+20, as if its unit had changed.",
        MEND,
        f"{RANGE}, as if its unit had changed.",
    ),
    (
        f"{HITS}, for St. Ann and 1 other. The highest scored 9.5: new device.",
        "Review them in `detector_hits`.",
        f"{HITS}. The highest scored 9.5: new device.",
    ),
    (
        "A scheduled run failed: KeyError: 'Ann'.",
        MEND_CAUSE,
        "A scheduled run failed.",
    ),
    (f"{NEW}: 'pilot'.", CHECK, None),
    (f"{NEW}: 'pilot' and 'ann@example.com'.", CHECK, f"{NEW}: such as 'pilot'."),
    (f"{NEW}: such as 'a', \"b's\", 'c', 'd' and 'e'.", CHECK, f"{NEW}, each on too few rows to name."),
    ("a.csv was rejected: Did you mean 'debt'?", f"{MEND_FILE} 2 files are waiting in all.", None),
    *(
        (f"a.csv was rejected: {error}.", MEND_FILE, f"a.csv was rejected: {shown}.")
        for error, shown in ERRORS
    ),
]
POINTS = [
    "debt: High (40 to 50) rose from 20% to 45%.",
    "This costs about 0.02 AUC.",
    "Only where city is St. Louis, age: Low (20 to 30) fell from 20% to 5%. Its cost is unknown there.",
    "income and age shifted too.",
]


def text(statement, step):
    return f"{statement} {step}".strip()


def schema_1():
    connection = duckdb.connect()
    connection.execute(
        "CREATE SCHEMA private; CREATE TABLE private.state AS SELECT 1 version, false unpublished"
    )
    connection.execute(schema.migrations()[0])
    return connection


@pytest.fixture(scope="module")
def migrated():
    """Runs a query on the migrated store."""
    texts = [text(statement, step) for statement, step, _ in MESSAGES]
    with schema_1() as connection:
        for insert, values in [
            ("reports (summary) SELECT unnest(?)", [*texts, text(" ".join(POINTS), CHECK)]),
            ("alerts (message) SELECT unnest(?)", texts),
            ("private.signals (message) SELECT unnest(?)", texts),
            ("evaluations (status, summary) SELECT 'insufficient', unnest(?)", ["Worse, but", "Too few"]),
        ]:
            connection.execute(f"INSERT INTO {insert}", [values])
        schema.migrate(connection)
        yield lambda sql: connection.execute(sql).fetchall()


@pytest.mark.parametrize("row", range(len(MESSAGES)))
def test_a_message_keeps_its_text_and_gains_its_parts(migrated, row):
    statement, step, _ = MESSAGES[row]
    for table in "reports", "alerts", "private.signals":
        assert migrated(f"SELECT points, next_step FROM {table} ORDER BY rowid")[row] == ([statement], step)
    assert migrated("SELECT message FROM alerts ORDER BY rowid")[row] == (text(statement, step),)


@pytest.mark.parametrize(("statement", "step", "shown"), MESSAGES)
def test_a_message_loses_what_it_quoted(statement, step, shown):
    assert unquoted(statement, {"'pilot'"}) == (shown or statement)
    assert unquoted(text(statement, step), {"'pilot'"}) == text(shown or statement, step)


def test_each_message_of_a_notification_loses_only_what_it_quoted():
    stored = "\n\n".join(text(statement, step) for statement, step, _ in MESSAGES)
    left = "\n\n".join(text(shown or statement, step) for statement, step, shown in MESSAGES)
    assert unquoted(stored, {"'pilot'"}) == left


@pytest.mark.parametrize(("error", "shown"), ERRORS)
def test_an_error_loses_what_it_quoted(error, shown):
    assert unquoted(error) == shown


def test_outcomes_that_looked_worse_gain_their_rule(migrated):
    assert migrated("SELECT rule FROM evaluations ORDER BY rowid") == [("worse_not_sure",), (None,)]


def test_new_columns_get_their_comments(migrated):
    added = re.findall(
        r"^ALTER TABLE (\w+) ADD COLUMN (\w+) [^;]+;(?: -- (.+))?$", schema.migrations()[1], re.M
    )
    assert added
    assert set(added) <= set(migrated("SELECT table_name, column_name, comment FROM duckdb_columns()"))


def test_the_store_is_marked_for_publishing_and_keeps_no_macros(migrated):
    assert migrated("SELECT version, unpublished FROM private.state") == [(len(schema.migrations()), True)]
    assert migrated("SELECT function_name FROM duckdb_functions() WHERE NOT internal") == []


def test_a_store_from_a_later_version_is_refused():
    with schema_1() as connection:
        connection.execute("UPDATE private.state SET version = 999")
        with pytest.raises(StoreError, match="Upgrade it"):
            schema.migrate(connection)
