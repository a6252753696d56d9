-- No summary quotes a single record, and what retention deletes leaves the file.

ALTER TABLE private.state ADD COLUMN unredacted BOOLEAN;
ALTER TABLE private.state ADD COLUMN unvacuumed BOOLEAN;
UPDATE private.state SET
    unredacted = EXISTS (FROM monitors), unvacuumed = EXISTS (FROM private.profiles WHERE expired);

CREATE TABLE private.originals ( -- Each row that an earlier version stored, as it was before it was redacted.
    monitor VARCHAR,
    source VARCHAR,
    original VARCHAR,
    redacted_at TIMESTAMPTZ
);

COMMENT ON COLUMN segments.lower IS 'It holds values over this; NULL for an open end. Rounded if its range says "about".';
COMMENT ON COLUMN segments.upper IS 'It holds values up to and including this; NULL for an open end. Rounded likewise.';
COMMENT ON COLUMN forecast_bins.lower IS 'It holds forecasts over this; NULL for an open end. Rounded within 50 rows of an end.';
COMMENT ON COLUMN forecast_bins.upper IS 'It holds forecasts up to and including this; NULL for an open end. Rounded likewise.';
COMMENT ON COLUMN calibration.outcome IS 'Their mean outcome. The means are NULL for under 10 records.';
COMMENT ON COLUMN calibration_tests.observed IS 'Their mean outcome. The figures are NULL for under 10 records.';
