-- Each trailing comment becomes the COMMENT of its table or column.

CREATE TABLE monitors ( -- One row per monitor.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- Its current baseline version.
    thresholds VARCHAR, -- The thresholds in force, as JSON.
    data_due TIMESTAMPTZ, -- After this, new rows are overdue; NULL before the first run, or if they never are.
    published_at TIMESTAMPTZ -- When this copy of the database was published.
);

CREATE TABLE baselines ( -- One row per baseline version.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The version, from 1.
    created_at TIMESTAMPTZ, -- When it was taken.
    task VARCHAR, -- binary, multiclass or regression.
    model VARCHAR, -- The model as the config names it; NULL with logged forecasts alone.
    fingerprint VARCHAR, -- A digest of the forecasts for a fixed sample of training rows.
    training_rows BIGINT, -- Rows in the training table.
    holdout_rows BIGINT, -- Rows in the hold-out table; NULL if there is none.
    min_rows INTEGER, -- The rows that a batch needs, unless the config says otherwise.
    surrogate_r2 DOUBLE -- With no model, the share of the forecasts' variance that the surrogate explains.
);

CREATE TABLE importance ( -- One row per baseline and input.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    variable VARCHAR, -- The input.
    importance DOUBLE, -- What it is ranked by: its mean absolute effect, or nudge.
    rank INTEGER, -- 1 is the most important.
    watched BOOLEAN, -- Whether it is in the most important quarter.
    effect_mean_abs DOUBLE, -- Its mean absolute effect on the forecast.
    reach DOUBLE, -- The most that a change of its segment moved any sampled forecast.
    nudge_mean_abs DOUBLE, -- The mean absolute change in the forecast when the input is nudged.
    nudge_std DOUBLE, -- The standard deviation of that change.
    nudge_mean_positive DOUBLE, -- The mean of the rises.
    nudge_mean_negative DOUBLE -- The mean of the falls.
);

CREATE TABLE segments ( -- One row per baseline, input and segment.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    variable VARCHAR, -- The input.
    segment VARCHAR, -- Very Low to Very High, a level, Rare values or Missing.
    position INTEGER, -- The segment's place in order, from 1.
    range VARCHAR, -- A numeric segment's values, in words.
    lower DOUBLE, -- It holds values over this; NULL for an open end.
    upper DOUBLE, -- It holds values up to and including this; NULL for an open end.
    share DOUBLE, -- Its share of training rows.
    effect DOUBLE, -- Its records' mean effect on the forecast.
    class VARCHAR, -- For a multiclass model, the class that the effect is on.
    nudge_mean_abs DOUBLE, -- The mean absolute change in the forecast when the input is nudged.
    nudge_std DOUBLE, -- The standard deviation of that change.
    nudge_mean_positive DOUBLE, -- The mean of the rises.
    nudge_mean_negative DOUBLE -- The mean of the falls.
);

CREATE TABLE interactions ( -- One row per baseline and pair of watched inputs.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    variable VARCHAR, -- The more important input.
    other VARCHAR, -- The other input.
    strength DOUBLE, -- The mean absolute part of a forecast that needs both; 0 if their effects just add.
    segment VARCHAR, -- The first input's segment where they interact most.
    other_segment VARCHAR, -- The other input's segment there.
    effect DOUBLE -- What the two segments together add to the forecast, beyond each alone.
);

CREATE TABLE clusters ( -- One row per baseline and group of records that the model treats alike.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    cluster INTEGER, -- 1 has the highest forecasts.
    share DOUBLE, -- Its share of training rows.
    forecast DOUBLE, -- Its mean forecast.
    class VARCHAR, -- For a multiclass model, the class that the forecast is for.
    description VARCHAR -- Its leading segments, with how much of it each covers.
);

CREATE TABLE forecast_bins ( -- One row per baseline and forecast bin.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    variable VARCHAR, -- (forecast), or one class's probability.
    bin VARCHAR, -- The bin's name.
    position INTEGER, -- The bin's place in order, from 1.
    lower DOUBLE, -- It holds forecasts over this; NULL for an open end.
    upper DOUBLE, -- It holds forecasts up to and including this; NULL for an open end.
    share DOUBLE -- Its share of the hold-out, or else of training.
);

CREATE TABLE findings ( -- One row per leakage or overfit finding.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    variable VARCHAR, -- The input concerned, if there is one.
    grade VARCHAR, -- leak or review.
    kind VARCHAR, -- alone, collapse, key, overlap, order, gap, trivial or unavailable.
    message VARCHAR -- The finding, in words.
);

CREATE TABLE files ( -- The ledger: one row per file seen.
    monitor VARCHAR, -- The monitor's name.
    file VARCHAR, -- Its path from the config's folder, or its URL.
    state VARCHAR, -- processed, duplicate or rejected.
    rows BIGINT, -- The rows that it holds; NULL if rejected.
    message VARCHAR, -- Why it was rejected, or what it repeats or replaces.
    variable VARCHAR, -- The column that it was rejected for, if there is one.
    baseline INTEGER, -- The baseline version that it was read under.
    arrival INTEGER, -- The order in which files were first seen.
    processed_at TIMESTAMPTZ, -- When it was last read.
    digest VARCHAR, -- The SHA-256 of its bytes and partition.
    stamp VARCHAR, -- Its size and change times, which spare hashing it again.
    settings VARCHAR -- A digest of the settings that it was read with.
);

CREATE TABLE batches ( -- One row per day, file or month, and baseline.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version that it was compared with.
    batch VARCHAR, -- A day (2026-03-14), a month (2026-03) or a file's path.
    cadence VARCHAR, -- daily, monthly or file.
    day DATE, -- Its last day with rows.
    rows BIGINT, -- Its own rows; NULL if rejected.
    status VARCHAR, -- ok, warning, critical, insufficient or rejected.
    judged_rows BIGINT, -- The rows tested, with those of the small days pooled into it.
    judged_from DATE, -- The first day of the rows tested.
    thin_share DOUBLE, -- The share of those rows in pockets that training barely covered.
    judged_at TIMESTAMPTZ, -- When it was last judged.
    evidence VARCHAR -- A digest of the data behind it.
);

CREATE TABLE reports ( -- One row per batch.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    summary VARCHAR -- What changed, how much, and what to do.
);

CREATE TABLE drift ( -- One row per batch and variable.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    variable VARCHAR, -- An input, (forecast), or one class's probability.
    watched BOOLEAN, -- Whether it is in the most important quarter of the inputs.
    status VARCHAR, -- ok, warning, critical or insufficient.
    change_rank INTEGER, -- Among watched inputs, 1 changed most.
    change VARCHAR, -- Its largest move, in words.
    shift DOUBLE, -- The least share of rows that would have to move to undo the change.
    drifted BOOLEAN, -- Whether the change is significant and material, watched or not.
    ks DOUBLE, -- The Kolmogorov-Smirnov distance of the values present; NULL for labels.
    ks_p DOUBLE, -- Its raw p-value.
    ks_p_adjusted DOUBLE, -- Its p-value after Holm's correction over the batch's tests.
    chi2 DOUBLE, -- Pearson's two-sample statistic over the bins.
    chi2_p DOUBLE, -- Its raw p-value.
    chi2_p_adjusted DOUBLE, -- Its p-value after Holm's correction over the batch's tests.
    psi DOUBLE, -- The population stability index over the bins.
    missing_share DOUBLE, -- The share of rows that are blank.
    baseline_missing_share DOUBLE, -- The same in the baseline.
    outside_share DOUBLE, -- The share of rows unlike anything in training.
    feed_fault BOOLEAN, -- Whether it alerts because of a fault in the feed.
    unusual DOUBLE, -- Its distance from training's comparable days, where 1 is the most that is usual.
    cause VARCHAR, -- feed, population (the other inputs moved in step) or values (it moved alone).
    harm DOUBLE, -- The expected fall in AUC, or else the relative rise in loss; NULL if unshifted or unknown.
    harm_metric VARCHAR, -- roc_auc, log_loss, mae or forecast_change.
    loss_rise DOUBLE, -- The expected relative rise in loss.
    alpha DOUBLE, -- The significance level used.
    psi_warning DOUBLE, -- The PSI that counted as material.
    psi_critical DOUBLE, -- The PSI that counted as critical, where harm is unknown.
    ks_warning DOUBLE, -- The KS distance that counted as material.
    ks_critical DOUBLE, -- The KS distance that counted as critical, where harm is unknown.
    harm_auc DOUBLE, -- The fall in AUC that counted as material.
    harm_loss DOUBLE -- The rise in loss that counted as material.
);

CREATE TABLE slice_drift ( -- One row per batch, slice and variable: drift within the configured groups.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    slice VARCHAR, -- The column that cuts the groups.
    level VARCHAR, -- The group.
    rows BIGINT, -- Its tested rows.
    variable VARCHAR, -- An input, (forecast), or one class's probability.
    watched BOOLEAN, -- Whether it is in the most important quarter of the inputs.
    status VARCHAR, -- ok, warning, critical or insufficient.
    change_rank INTEGER, -- Among watched inputs, 1 changed most.
    change VARCHAR, -- Its largest move, in words.
    shift DOUBLE, -- The least share of rows that would have to move to undo the change.
    drifted BOOLEAN, -- Whether the change is significant and material, watched or not.
    ks DOUBLE, -- The Kolmogorov-Smirnov distance of the values present; NULL for labels.
    ks_p DOUBLE, -- Its raw p-value.
    ks_p_adjusted DOUBLE, -- Its p-value after Holm's correction over the batch's tests.
    chi2 DOUBLE, -- Pearson's two-sample statistic over the bins.
    chi2_p DOUBLE, -- Its raw p-value.
    chi2_p_adjusted DOUBLE, -- Its p-value after Holm's correction over the batch's tests.
    psi DOUBLE, -- The population stability index over the bins.
    missing_share DOUBLE, -- The share of rows that are blank.
    baseline_missing_share DOUBLE, -- The same in the baseline.
    outside_share DOUBLE, -- The share of rows unlike anything in training.
    feed_fault BOOLEAN, -- Whether it alerts because of a fault in the feed.
    unusual DOUBLE, -- Its distance from training's comparable days, where 1 is the most that is usual.
    cause VARCHAR, -- feed, population (the other inputs moved in step) or values (it moved alone).
    harm DOUBLE, -- The expected fall in AUC, or else the relative rise in loss; NULL if unshifted or unknown.
    harm_metric VARCHAR, -- roc_auc, log_loss, mae or forecast_change.
    loss_rise DOUBLE, -- The expected relative rise in loss.
    alpha DOUBLE, -- The significance level used.
    psi_warning DOUBLE, -- The PSI that counted as material.
    psi_critical DOUBLE, -- The PSI that counted as critical, where harm is unknown.
    ks_warning DOUBLE, -- The KS distance that counted as material.
    ks_critical DOUBLE, -- The KS distance that counted as critical, where harm is unknown.
    harm_auc DOUBLE, -- The fall in AUC that counted as material.
    harm_loss DOUBLE -- The rise in loss that counted as material.
);

CREATE TABLE estimates ( -- One row per batch and metric: performance before outcomes arrive.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    metric VARCHAR, -- roc_auc, precision, recall, f1, accuracy, event_rate, mae or rmse.
    value DOUBLE, -- The estimate; NULL where it is undefined.
    low DOUBLE, -- The low end of its 95% interval.
    high DOUBLE, -- The high end.
    baseline_value DOUBLE, -- The metric as measured on the hold-out.
    reliable BOOLEAN, -- False if the inputs look broken, or there is no hold-out with outcomes.
    doubt VARCHAR -- Why it is not reliable.
);

CREATE TABLE bins ( -- One row per batch, variable and segment or forecast bin.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    variable VARCHAR, -- An input, (forecast), or one class's probability.
    position INTEGER, -- The bin's place in order, from 1.
    bin VARCHAR, -- The segment or forecast bin.
    range VARCHAR, -- A numeric bin's values, in words.
    baseline_rows BIGINT, -- The baseline's rows in it.
    rows BIGINT, -- The tested rows in it.
    chi2_cell INTEGER -- Small bins with the same number were one cell in the chi-square test.
);

CREATE TABLE checks ( -- One row per batch and Great Expectations check that any of its rows failed.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    variable VARCHAR, -- The column checked.
    expectation VARCHAR, -- The check; your own rules show their options.
    failed_rows BIGINT, -- The tested rows that failed it.
    share DOUBLE -- Their share of the tested rows.
);

CREATE TABLE data_findings ( -- One row per batch and fault in its data.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    kind VARCHAR, -- blanks, empty, constant, vanished_blanks, spike, range, new_levels, relationship, within_segment, thin_pockets, unscored or rule.
    variable VARCHAR, -- The input; NULL if it concerns several.
    rows BIGINT, -- The rows affected.
    share DOUBLE, -- Their share of the tested rows.
    message VARCHAR, -- The finding, in words.
    feed_fault BOOLEAN -- Whether it points to a broken feed rather than a changed population.
);

CREATE TABLE reasons ( -- One row per reason, for each batch's highest forecasts.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    file VARCHAR, -- The record's file.
    row BIGINT, -- Its position in the file, from 0.
    id VARCHAR, -- Its id, if the file has one.
    forecast DOUBLE, -- Its forecast for the class explained.
    rank INTEGER, -- 1 is its strongest reason.
    variable VARCHAR, -- The input, or the group of inputs.
    value VARCHAR, -- The record's value.
    segment VARCHAR, -- The value's segment.
    effect DOUBLE, -- How far it moves the forecast.
    reason VARCHAR, -- The reason, in words.
    code VARCHAR, -- Your own code for it.
    class VARCHAR -- For a multiclass model, the class explained.
);

CREATE TABLE reason_mix ( -- One row per batch and first reason, among forecasts in the baseline's highest fifth.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    variable VARCHAR, -- The input, or the group of inputs.
    segment VARCHAR, -- The segment.
    rows BIGINT, -- The tested rows that have it as their first reason, by the table method.
    share DOUBLE, -- Their share of those that have a first reason.
    baseline_share DOUBLE -- The same share in the baseline.
);

CREATE TABLE outcome_files ( -- One row per file of outcomes seen.
    monitor VARCHAR, -- The monitor's name.
    file VARCHAR, -- Its path from the config's folder, or its URL.
    state VARCHAR, -- processed or rejected.
    rows BIGINT, -- The outcomes that it holds; NULL if rejected.
    message VARCHAR, -- Why it was rejected.
    variable VARCHAR, -- The column that it was rejected for, if there is one.
    arrival INTEGER, -- The order in which files were first seen.
    processed_at TIMESTAMPTZ, -- When it was last read.
    digest VARCHAR, -- The SHA-256 of its bytes and partition.
    stamp VARCHAR, -- Its size and change times, which spare hashing it again.
    settings VARCHAR -- A digest of the settings that it was read with.
);

CREATE TABLE evaluations ( -- One row per batch whose records are kept: the state of its outcomes.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    cadence VARCHAR, -- daily, monthly or file.
    day DATE, -- Its last day with rows.
    labelled BIGINT, -- Its records that have an outcome and were not acted on.
    acted BIGINT, -- Those that were acted on.
    coverage DOUBLE, -- The labelled share of those not acted on.
    status VARCHAR, -- pending, partial, insufficient, ok, warning (a slice fell) or critical.
    summary VARCHAR, -- What the outcomes show.
    evidence VARCHAR -- A digest of the outcomes and settings behind it.
);

CREATE TABLE performance ( -- One row per batch and metric, once its outcomes are in.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    metric VARCHAR, -- The metric's name. One class's is named like recall: A.
    value DOUBLE, -- Its value; NULL where it is undefined.
    low DOUBLE, -- The low end of its 95% interval.
    high DOUBLE, -- The high end.
    baseline_value DOUBLE, -- The same on the hold-out, for equally selected records.
    fell BOOLEAN, -- Whether it is materially and significantly worse.
    estimated BOOLEAN -- Whether it rests on expected outcomes rather than real ones.
);

CREATE TABLE slice_performance ( -- One row per batch, slice and metric.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    slice VARCHAR, -- The column that cuts the groups.
    level VARCHAR, -- The group.
    metric VARCHAR, -- The metric's name. One class's is named like recall: A.
    value DOUBLE, -- Its value; NULL where it is undefined.
    low DOUBLE, -- The low end of its 95% interval.
    high DOUBLE, -- The high end.
    baseline_value DOUBLE, -- The same on the hold-out, for equally selected records.
    fell BOOLEAN, -- Whether it is materially and significantly worse.
    estimated BOOLEAN -- Whether it rests on expected outcomes rather than real ones.
);

CREATE TABLE calibration ( -- One row per batch and forecast bin, once its outcomes are in.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    batch VARCHAR, -- The batch.
    position INTEGER, -- The bin's place in order, from 1.
    bin VARCHAR, -- The forecast bin.
    rows BIGINT, -- Its labelled records.
    forecast DOUBLE, -- Their mean forecast.
    outcome DOUBLE, -- Their mean outcome.
    lift DOUBLE -- That mean, over the whole batch's.
);

CREATE TABLE challenges ( -- One row per challenge and metric.
    monitor VARCHAR, -- The monitor's name.
    baseline INTEGER, -- The baseline version.
    challenged_at TIMESTAMPTZ, -- When the two models were compared.
    model VARCHAR, -- The challenger.
    records BIGINT, -- The labelled records that both scored.
    winner VARCHAR, -- champion or challenger; NULL if the records cannot tell.
    metric VARCHAR, -- The metric's name.
    champion DOUBLE, -- The current model's value.
    challenger DOUBLE, -- The challenger's.
    difference DOUBLE, -- The challenger's minus the champion's.
    low DOUBLE, -- The low end of that difference's 95% interval.
    high DOUBLE -- The high end.
);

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

CREATE TABLE alerts ( -- One row per incident.
    monitor VARCHAR, -- The monitor's name.
    id INTEGER, -- Unique within the store.
    cause_id INTEGER, -- The first alert of the same cause, which speaks for them all.
    kind VARCHAR, -- drift, feed, pattern, rule, detector, schema, missing, failure or refresh.
    variable VARCHAR, -- The variable concerned, if there is just one.
    slice VARCHAR, -- The group that it is confined to, such as region = north.
    severity VARCHAR, -- warning or critical: the worst so far.
    state VARCHAR, -- open, acknowledged or resolved.
    message VARCHAR, -- What the latest batch showed, and what to do.
    baseline INTEGER, -- The baseline version.
    first_batch VARCHAR, -- The first batch that showed it.
    last_batch VARCHAR, -- The latest batch that showed it.
    batches VARCHAR[], -- Every batch that showed it.
    evidence VARCHAR[], -- A digest of the data behind each of those.
    opened_at TIMESTAMPTZ, -- When it was first stored.
    notified VARCHAR, -- The severity at which it was last put in the outbox.
    announced_at TIMESTAMPTZ, -- When Prefect was told of a refresh alert.
    resolved_at TIMESTAMPTZ, -- When it was resolved.
    resolved_by VARCHAR, -- Who resolved it; NULL if it resolved by itself.
    resolution VARCHAR -- Why it was resolved.
);

CREATE TABLE notifications ( -- The outbox: one row per message and channel.
    monitor VARCHAR, -- The monitor's name.
    id INTEGER, -- Unique within the store.
    channel VARCHAR, -- The environment variable that holds its address.
    severity VARCHAR, -- warning or critical.
    title VARCHAR, -- The message's title.
    body VARCHAR, -- Its text.
    created_at TIMESTAMPTZ, -- When its alerts were stored.
    attempts INTEGER, -- How often it has been tried.
    failure VARCHAR, -- Why the last attempt failed, if it did.
    delivered_at TIMESTAMPTZ -- When it was delivered; NULL while it waits.
);

CREATE TABLE history ( -- One row per decision, only ever appended to.
    monitor VARCHAR, -- The monitor's name.
    happened_at TIMESTAMPTZ, -- When.
    who VARCHAR, -- The SSA_USER environment variable, or else the login name.
    action VARCHAR, -- baseline, thresholds, acknowledged or resolved.
    detail VARCHAR, -- What was done.
    why VARCHAR, -- The reason given.
    alert INTEGER -- The alert concerned, if there is one.
);

CREATE TABLE private.profiles ( -- What one file gave to one day, as counts on the baseline's grids.
    monitor VARCHAR,
    baseline INTEGER,
    file VARCHAR,
    digest VARCHAR,
    day DATE,
    dated BOOLEAN,
    content VARCHAR,
    mended VARCHAR,
    expired BOOLEAN,
    rows BIGINT,
    bulk VARCHAR
);

CREATE TABLE private.reasons AS -- The reasons of each file and day, from which each batch takes its highest.
SELECT * EXCLUDE (batch), NULL::DATE AS day, NULL::DOUBLE AS priority FROM reasons;

CREATE TABLE private.signals ( -- What each batch says about each cause; alerts are derived from these.
    monitor VARCHAR,
    baseline INTEGER,
    batch VARCHAR,
    kind VARCHAR,
    variable VARCHAR,
    slice VARCHAR,
    severity VARCHAR,
    message VARCHAR
);

CREATE TABLE private.outcomes ( -- Outcomes as they were delivered, each a quantity or a class.
    monitor VARCHAR,
    file VARCHAR,
    digest VARCHAR,
    told_at TIMESTAMPTZ,
    arrival INTEGER,
    row BIGINT,
    id VARCHAR,
    scored_on DATE,
    known_on DATE,
    outcome DOUBLE,
    label VARCHAR,
    acted BOOLEAN
);

CREATE TABLE private.reviewed ( -- A digest of each piece, file of outcomes and setting that was last evaluated.
    monitor VARCHAR,
    mark VARCHAR
);

CREATE TABLE private.events ( -- What the detectors read of one file and day, for windows to look back on.
    monitor VARCHAR,
    file VARCHAR,
    day DATE,
    bulk VARCHAR
);

CREATE TABLE private.held_files ( -- A file's rows, if another file can change the scores that its model takes.
    monitor VARCHAR,
    file VARCHAR,
    position INTEGER,
    mark VARCHAR,
    bulk VARCHAR
);

CREATE TABLE private.detected ( -- What each file's hits were worked out from.
    monitor VARCHAR,
    file VARCHAR,
    context VARCHAR
);
