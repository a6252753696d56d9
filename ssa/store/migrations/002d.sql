ALTER TABLE evaluations ADD COLUMN advice VARCHAR; -- The action of the refresh advice that covers it, if any does.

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
