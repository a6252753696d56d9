-- Statuses name the rule that gave them, and messages are stored in the parts that pages show.

ALTER TABLE drift ADD COLUMN rule VARCHAR; -- The rule that gave its status; NULL if version 0.1.0 judged it.
ALTER TABLE slice_drift ADD COLUMN rule VARCHAR; -- The rule that gave its status; NULL if version 0.1.0 judged it.
ALTER TABLE evaluations ADD COLUMN rule VARCHAR; -- The rule that gave its status; NULL for most that version 0.1.0 judged.
ALTER TABLE reports ADD COLUMN points VARCHAR[]; -- The summary's findings.
ALTER TABLE reports ADD COLUMN next_step VARCHAR; -- The summary's advice; empty if it gives none.
ALTER TABLE alerts ADD COLUMN points VARCHAR[]; -- What happened.
ALTER TABLE alerts ADD COLUMN next_step VARCHAR; -- The message's advice.
ALTER TABLE alerts ADD COLUMN fingerprint VARCHAR; -- For a failed run, what tells one cause from another.

-- Schema 1 kept whole sentences only, so their parts are cut out of them here, once.
CREATE TEMP MACRO step_of(text) AS regexp_extract(
    text,
    '(?s)[.?] ((?:Mend the (?:feed|file or the config|cause)|Check the feed\.|Check whatever writes to'
    || '|If this lasts, refresh|Retrain the model on|Review them in|Keep an eye on it;).*)$',
    1
);
CREATE TEMP MACRO statement_of(text) AS rtrim(text[:length(text) - length(step_of(text))]);

UPDATE reports SET points = [statement_of(summary)], next_step = step_of(summary);
UPDATE alerts SET points = [statement_of(message)], next_step = step_of(message);
ALTER TABLE private.signals ADD COLUMN next_step VARCHAR;
ALTER TABLE private.signals ALTER next_step TYPE VARCHAR USING step_of(message);
ALTER TABLE private.signals ALTER message TYPE VARCHAR[] USING [statement_of(message)];
ALTER TABLE private.signals RENAME COLUMN message TO points;
UPDATE evaluations SET rule = 'worse_not_sure' WHERE status = 'insufficient' AND summary LIKE 'Worse%';

DROP MACRO statement_of;
DROP MACRO step_of;
