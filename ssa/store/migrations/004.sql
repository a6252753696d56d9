-- Paging services are told of each cause apart, so that they can resolve it.

ALTER TABLE private.told ADD COLUMN key VARCHAR; -- What a paging service knows the cause by.
ALTER TABLE private.told ADD COLUMN refresh_steps VARCHAR[]; -- The kinds of refresh that it has been asked for.
UPDATE private.told SET refresh_steps = [];

CREATE TABLE private.pages ( -- What a paging service gets in place of a notification: one row per cause.
    monitor VARCHAR,
    notification INTEGER,
    key VARCHAR,
    severity VARCHAR,
    body VARCHAR
);
INSERT INTO private.pages
SELECT monitor, id, monitor || ' message ' || id, severity, title || '. ' || body
FROM notifications WHERE delivered_at IS NULL;

-- A gate asks which batches were measured last.

ALTER TABLE evaluations ADD COLUMN evaluated_at TIMESTAMPTZ; -- When it was evaluated; NULL if version 0.1.0 did it.

-- Estimates learn from the outcomes of earlier batches.

CREATE TABLE private.shifts ( -- How each measured batch's calibration differs from the hold-out's, unless its feed was broken.
    monitor VARCHAR,
    baseline INTEGER,
    batch VARCHAR,
    precision DOUBLE[][],
    information DOUBLE[]
);
