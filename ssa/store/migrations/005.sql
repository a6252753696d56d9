-- Identity belongs to records: each delivery is counted, and each day of a file names the records behind it.

CREATE TABLE deliveries ( -- One row each time that a file or table is accepted with new contents.
    monitor VARCHAR, -- The monitor's name.
    kind VARCHAR, -- batches or outcomes.
    file VARCHAR, -- Its path from the config's folder, or its URL.
    read_at TIMESTAMPTZ, -- When it was first read.
    digest VARCHAR, -- The SHA-256 of its bytes and partition.
    content VARCHAR, -- A digest of its rows, in any order and format; NULL if version 0.1.0 read it.
    new BIGINT, -- Its rows that were not known; NULL if version 0.1.0 read it.
    repeated BIGINT, -- Its rows that were known already, and count once.
    corrected BIGINT, -- Its rows that correct an earlier one.
    replaced BIGINT, -- The earlier rows that it corrected or withdrew.
    ambiguous BIGINT -- The rows, its own or earlier ones, that it left in doubt. The file's message says why.
);
COMMENT ON COLUMN files.message IS 'Why it was rejected, or what it repeats, replaces or leaves in doubt.';

INSERT INTO deliveries (monitor, kind, file, read_at, digest)
SELECT monitor, kind, file, min(read_at) AS read_at, digest FROM (
    SELECT monitor, 'batches' AS kind, file, processed_at AS read_at, digest FROM files WHERE state <> 'rejected'
    UNION SELECT monitor, 'batches', file, processed_at, p.digest FROM private.profiles p JOIN files USING (monitor, file)
    UNION SELECT monitor, 'outcomes', file, processed_at, digest FROM outcome_files WHERE state <> 'rejected'
    UNION SELECT monitor, 'outcomes', file, told_at, digest FROM private.outcomes
) GROUP BY ALL ORDER BY read_at, file;

ALTER TABLE private.outcomes ADD COLUMN scored_at TIMESTAMP;

ALTER TABLE private.profiles ADD COLUMN records VARCHAR;
ALTER TABLE private.profiles ADD COLUMN joinable BOOLEAN;
ALTER TABLE private.profiles ADD COLUMN settings VARCHAR;
ALTER TABLE private.profiles ADD COLUMN seen_at TIMESTAMPTZ;
UPDATE private.profiles p SET records = p.digest, joinable = true, settings = f.settings, seen_at = f.processed_at
FROM files f WHERE (f.monitor, f.file) = (p.monitor, p.file);
