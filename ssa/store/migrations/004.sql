-- Estimates learn from the outcomes of earlier batches.

CREATE TABLE private.shifts ( -- How each measured batch's calibration differs from the hold-out's, unless its feed was broken.
    monitor VARCHAR,
    baseline INTEGER,
    batch VARCHAR,
    precision DOUBLE[][],
    information DOUBLE[]
);
