CREATE TABLE detector_hits ( -- One row per event and detector that scored it above 0.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version that defines the detector.
    batch VARCHAR, -- The event's day, or with no time column its file.
    file VARCHAR, -- The event's file.
    row BIGINT, -- Its position in the file, from 0.
    id VARCHAR, -- Its id, if the file has one.
    happened_at TIMESTAMPTZ, -- Its time, if the monitor has a time column.
    detector VARCHAR, -- The detector.
    entity VARCHAR, -- Whose window it is: the values of the detector's per columns.
    score DOUBLE, -- Above 0 and up to 1, after mitigation.
    rule VARCHAR, -- The rule that fired.
    severity VARCHAR -- warning or critical if the score reached the detector's alert level; else NULL.
);

CREATE TABLE private.events ( -- What the detectors read of one file and day, for windows to look back on.
    monitor VARCHAR,
    file VARCHAR,
    day DATE,
    events BLOB
);

CREATE TABLE private.held_files ( -- A file's rows, if another file can change the scores that its model takes.
    monitor VARCHAR,
    file VARCHAR,
    last_day DATE,
    position INTEGER,
    mark VARCHAR,
    part BLOB
);

CREATE TABLE private.detected ( -- What each file's hits were worked out from.
    monitor VARCHAR,
    file VARCHAR,
    context VARCHAR
);

ALTER TABLE private.profiles ADD COLUMN mended VARCHAR DEFAULT '';
