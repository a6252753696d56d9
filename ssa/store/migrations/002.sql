-- Statuses name the rule that gave them, and messages are stored in the parts that pages show.

ALTER TABLE drift ADD COLUMN rule VARCHAR; -- The rule that gave its status; NULL if version 0.1.0 judged it.
ALTER TABLE slice_drift ADD COLUMN rule VARCHAR; -- The rule that gave its status; NULL if version 0.1.0 judged it.
ALTER TABLE evaluations ADD COLUMN rule VARCHAR; -- The rule that gave its status; NULL for most that version 0.1.0 judged.
ALTER TABLE reports ADD COLUMN points VARCHAR[]; -- The summary's findings, without any single record's value.
ALTER TABLE reports ADD COLUMN next_step VARCHAR; -- The summary's advice; empty if it gives none.
ALTER TABLE alerts ADD COLUMN points VARCHAR[]; -- What happened, without any single record's value.
ALTER TABLE alerts ADD COLUMN next_step VARCHAR; -- The message's advice.
ALTER TABLE alerts ADD COLUMN fingerprint VARCHAR; -- For a failed run, what tells one cause from another.
ALTER TABLE data_findings ADD COLUMN public_message VARCHAR; -- The message, without any single record's value.
ALTER TABLE files ADD COLUMN public_message VARCHAR; -- Why it was rejected, without any single record's value.
ALTER TABLE outcome_files ADD COLUMN public_message VARCHAR; -- Why it was rejected, without any single record's value.
ALTER TABLE private.signals RENAME COLUMN message TO statement;
ALTER TABLE private.signals ADD COLUMN points VARCHAR[];
ALTER TABLE private.signals ADD COLUMN next_step VARCHAR;

-- Schema 1 kept whole sentences only, so their parts are cut out of them here, once.
CREATE TEMP MACRO step_of(text) AS regexp_extract(
    text,
    '(?s)[.?] ((?:Mend the (?:feed|file or the config|cause)|Check the feed\.|Check whatever writes to'
    || '|If this lasts, refresh|Retrain the model on|Review them in|Keep an eye on it;).*)$',
    1
);
CREATE TEMP MACRO statement_of(text) AS rtrim(text[:length(text) - length(step_of(text))]);
CREATE TEMP MACRO unquoted(text) AS list_reduce(
    [
        ['(reached its alert level on .*?), for .*(\. The highest scored )', '\1\2'],
        ['(, row [\d,]+: )QUOTE', '\1the value'],
        ['QUOTE( is not an outcome)', 'a value\1'],
        ['(column QUOTE: )QUOTE', '\1a value'],
        ['(as JSON Lines needs): QUOTE', '\1'],
        [', as far out as -?\d(?:[\d,.]*\d)?(?:e[-+]\d+)?', ''],
        ['(the quote) before QUOTE', '\1'],
        ['( are missing)\. It has (?:QUOTE(?:, | and )?)+(?:\d+ more)?', '\1'],
        ['(Model .*? returned ).*, which is not a forecast', '\1what is not a forecast'],
        ['(detector .*?: [A-Z][\w ]* Error|cannot check QUOTE): .*?(\.?)$', '\1\2'],
        ['(it cannot be read|failed with \w+|cannot be loaded\. \w+): .*?(\.?)$', '\1\2'],
        ['(A scheduled run failed): .*', '\1, and `ssa alerts` says why.']
    ],
    lambda so_far, cut: [regexp_replace(
        so_far[1], replace(cut[1], 'QUOTE', '(?:''(?:[^''\\]|\\.)*''|"(?:[^"\\]|\\.)*")'), cut[2], 'gs'
    )],
    [text]
)[1];

UPDATE reports SET points = [unquoted(statement_of(summary))], next_step = step_of(summary);
UPDATE alerts SET points = [unquoted(statement_of(message))], next_step = step_of(message);
UPDATE private.signals SET
    statement = statement_of(statement), points = [unquoted(statement_of(statement))], next_step = step_of(statement);
UPDATE data_findings SET public_message = unquoted(message);
UPDATE files SET public_message = unquoted(message) WHERE state = 'rejected';
UPDATE outcome_files SET public_message = unquoted(message) WHERE state = 'rejected';
UPDATE evaluations SET rule = 'worse_not_sure' WHERE status = 'insufficient' AND summary LIKE 'Worse%';

DROP MACRO unquoted;
DROP MACRO statement_of;
DROP MACRO step_of;
