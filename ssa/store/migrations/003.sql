-- Refresh advice, and incidents: the alerts of one cause share a severity, can be muted, and their end is told.

ALTER TABLE alerts ADD COLUMN own_severity VARCHAR; -- What this alert alone shows now, whatever the rest of its cause does.
ALTER TABLE alerts ADD COLUMN worst_severity VARCHAR; -- The worst that this alert has shown.
ALTER TABLE alerts ADD COLUMN accepted_severity VARCHAR; -- The severity at which it was acknowledged or muted.
ALTER TABLE alerts ADD COLUMN muted BOOLEAN; -- Whether it is muted. Its state is then acknowledged, until it resolves.
ALTER TABLE alerts ADD COLUMN muted_until DATE; -- The mute's last day, in UTC; NULL if it has none.
ALTER TABLE alerts ADD COLUMN settling BOOLEAN; -- Whether it is resolved, but too lately for its end to be told.
COMMENT ON TABLE alerts IS 'One row per unbroken spell of a problem. Those that share a cause_id are one incident.';
COMMENT ON COLUMN alerts.severity IS 'warning or critical: that of its whole cause now, or its own last once it resolves by itself.';
COMMENT ON COLUMN notifications.severity IS 'warning or critical; ok if it only tells that incidents are over.';
COMMENT ON COLUMN history.action IS 'baseline, thresholds, acknowledged, muted or resolved.';

CREATE TABLE private.told ( -- The worst that each channel has heard of each alert's cause, until it hears of its end.
    monitor VARCHAR,
    channel VARCHAR,
    alert INTEGER,
    severity VARCHAR
);

UPDATE alerts SET
    own_severity = severity, worst_severity = severity, muted = false, settling = false,
    accepted_severity = CASE WHEN state = 'acknowledged' THEN severity END;
INSERT INTO private.told
SELECT DISTINCT monitor, n.channel, a.id, a.notified FROM alerts a JOIN notifications n USING (monitor)
WHERE a.state <> 'resolved' AND a.notified IS NOT NULL AND n.created_at >= a.opened_at;

ALTER TABLE drift ADD COLUMN excess_loss DOUBLE; -- For a population, the share of the loss that recalibrating on such rows would surely remove.
ALTER TABLE slice_drift ADD COLUMN excess_loss DOUBLE; -- For a population, the share of the loss that recalibrating on such rows would surely remove.
COMMENT ON COLUMN data_findings.kind IS 'blanks, empty, constant, vanished_blanks, spike, range, new_levels, relationship, mismatch, within_segment, thin_pockets, unscored or rule.';

CREATE TABLE onsets ( -- One row per batch, changed variable and symptom: its comparison with the recent batches.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    slice VARCHAR, -- The slice's column; NULL for the whole batch.
    level VARCHAR, -- The slice's level.
    variable VARCHAR, -- The input or forecast.
    symptom VARCHAR, -- shift, blanks, vanished_blanks, new_levels, spike or range.
    size DOUBLE, -- How far the batch is from the baseline in that respect.
    recent DOUBLE, -- The second largest size in the recent batches, leaving out faults; NULL if there are none.
    abrupt BOOLEAN -- Whether size is over twice recent. If it is not, the change is no feed fault.
);

CREATE TABLE private.traces ( -- Each batch's symptoms, for later batches to be compared with.
    monitor VARCHAR,
    baseline INTEGER,
    batch VARCHAR,
    slice VARCHAR,
    level VARCHAR,
    variable VARCHAR,
    sizes DOUBLE[],
    suspect BOOLEAN,
    jumps DOUBLE[]
);

ALTER TABLE evaluations ADD COLUMN advice VARCHAR; -- The advice that ruled on it: NULL if none could, and none if an earlier version judged it.
UPDATE evaluations SET advice = 'none';

CREATE TABLE refresh_advice ( -- One row per file, month or week of days with outcomes: whether a refresh would pay.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch. For a week, its last day with outcomes.
    day DATE, -- The last day whose outcomes were used.
    action VARCHAR, -- keep, recalibrate, retrain or wait.
    rule VARCHAR, -- The rule that gave the action.
    gain DOUBLE, -- The share of the loss that the action would remove; with keep or wait, that of the best refresh.
    low DOUBLE, -- The low end of its 95% interval.
    high DOUBLE, -- The high end.
    worth DOUBLE, -- What that refresh would have added to this period's net value; NULL without costs.
    mix DOUBLE, -- The change in loss since the hold-out that no refresh would remove, as a share of the hold-out's.
    calibration DOUBLE, -- The part that recalibrating would remove.
    relationships DOUBLE, -- The part that only retraining would remove.
    fit_partitions INTEGER, -- How many of the latest days or files a recalibration should be fitted on.
    records BIGINT, -- The records with outcomes in its own period.
    summary VARCHAR, -- The advice, in words.
    evidence VARCHAR, -- A digest of the outcomes behind it.
    forward_test DOUBLE[] -- The summed losses of its own period's forward test, which later advice pools.
);

CREATE TABLE weak_segments ( -- One row per piece of refresh advice and segment that the model gets wrong.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch in refresh_advice.
    variable VARCHAR, -- The input.
    segment VARCHAR, -- Its segment, cut from recent records.
    rows BIGINT, -- The records that it was checked on. Others found it.
    observed DOUBLE, -- Their mean outcome.
    expected DOUBLE, -- Their mean forecast.
    p_value DOUBLE -- The two-sided p-value of the difference.
);

CREATE TABLE calibration_tests ( -- One row per batch and forecast band: observed against expected outcomes.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    position INTEGER, -- The band's place in order, from 1; 0 for the whole batch.
    bin VARCHAR, -- The forecast bin, or All.
    rows BIGINT, -- Its labelled records.
    observed DOUBLE, -- Their mean outcome.
    expected DOUBLE, -- Their mean forecast. A score in points stands for the chance that it had on the hold-out.
    p_value DOUBLE -- Two-sided and uncorrected: the binomial test for events, and Student's t for a quantity.
);
