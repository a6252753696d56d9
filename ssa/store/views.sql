-- Views for BI tools, made in the published copy. DuckDB 1.x must be able to read them, so the SQL is plain.
-- Each trailing comment becomes the COMMENT of its view or column.

CREATE VIEW open_alerts AS -- One row per alert that is open or acknowledged.
SELECT
    monitor, -- The monitor's name.
    id, -- Unique within the store.
    cause_id, -- The first alert of the same cause.
    kind, -- What sort of incident it is, such as drift, feed or refresh.
    variable, -- The variable concerned, if there is just one.
    slice, -- The group that it is confined to.
    severity, -- warning or critical: that of its whole cause, as of now.
    state, -- open or acknowledged.
    message, -- What happened, and what to do.
    first_batch, -- Where it first showed.
    last_batch, -- Where it last showed.
    opened_at, -- When it was first stored.
    next_step, -- What to do about its whole cause.
    own_severity, -- What this alert alone shows now.
    worst_severity, -- The worst that this alert has shown.
    muted, -- Whether it is muted. Its state is then acknowledged.
    muted_until -- The mute's last day; NULL if it has none.
FROM alerts WHERE state <> 'resolved';

CREATE VIEW latest_status AS -- One row per monitor: its latest batch under the current baseline, and its alerts.
WITH latest AS (
    SELECT b.*, row_number() OVER (
        PARTITION BY b.monitor, b.baseline ORDER BY b.day DESC, b.cadence = 'monthly', f.arrival DESC
    ) AS place
    FROM batches b LEFT JOIN files f ON f.monitor = b.monitor AND f.file = b.batch
    WHERE b.status <> 'rejected'
), unresolved AS (
    SELECT monitor, count(*) AS alerts, min(severity) AS severity FROM open_alerts GROUP BY monitor
)
SELECT
    m.monitor, -- The monitor's name.
    m.baseline, -- Its current baseline version.
    b.batch, -- The latest batch that was not rejected; NULL before the first.
    b.day, -- That batch's last day with rows.
    coalesce(b.status, 'pending') AS status, -- ok, warning, critical or insufficient; pending before the first batch.
    r.summary, -- What changed, how much, and what to do.
    coalesce(e.status, 'pending') AS outcomes, -- The status of that batch's evaluation; pending if it has none.
    coalesce(a.alerts, 0) AS open_alerts, -- The alerts that are open or acknowledged.
    a.severity, -- The worst of those; NULL if there is none.
    m.data_due, -- After this, new rows are overdue.
    m.published_at -- When this copy of the database was published.
FROM monitors m
LEFT JOIN latest b ON b.monitor = m.monitor AND b.baseline = m.baseline AND b.place = 1
LEFT JOIN reports r ON r.monitor = b.monitor AND r.baseline = b.baseline AND r.batch = b.batch
LEFT JOIN evaluations e ON e.monitor = b.monitor AND e.baseline = b.baseline AND e.batch = b.batch
LEFT JOIN unresolved a ON a.monitor = m.monitor;

CREATE VIEW drift_over_time AS -- One row per batch and variable, with the batch's date and the input's rank.
SELECT
    d.monitor, -- The monitor's name.
    d.baseline, -- The baseline version.
    d.batch, -- The batch.
    b.cadence, -- daily, monthly or file. Filter on it, since a month repeats its days.
    b.day, -- The batch's last day with rows.
    b.judged_rows, -- The rows tested.
    d.variable, -- An input, (forecast), or one class's probability.
    i.rank, -- 1 is the most important input; NULL for a forecast.
    d.watched, -- Whether it is in the most important quarter of the inputs.
    d.status, -- ok, warning, critical or insufficient.
    d.change, -- Its largest move, in words.
    d.shift, -- The least share of rows that would have to move to undo the change.
    d.psi, -- The population stability index.
    d.ks, -- The Kolmogorov-Smirnov distance; NULL for labels.
    d.missing_share, -- The share of rows that are blank.
    d.harm, -- The expected fall in AUC, or else the relative rise in loss; NULL if unshifted or unknown.
    d.harm_metric -- roc_auc, log_loss, mae or forecast_change.
FROM drift d
JOIN batches b ON b.monitor = d.monitor AND b.baseline = d.baseline AND b.batch = d.batch
LEFT JOIN importance i ON i.monitor = d.monitor AND i.baseline = d.baseline AND i.variable = d.variable;

CREATE VIEW performance_over_time AS -- One row per batch and metric: the estimate beside the measurement.
WITH known AS (
    SELECT monitor, baseline, batch, metric FROM estimates
    UNION SELECT monitor, baseline, batch, metric FROM performance
)
SELECT
    k.monitor, -- The monitor's name.
    k.baseline, -- The baseline version.
    k.batch, -- The batch.
    coalesce(b.cadence, v.cadence) AS cadence, -- daily, monthly or file. Filter on it, since a month repeats its days.
    coalesce(b.day, v.day) AS day, -- The batch's last day with rows.
    k.metric, -- The metric's name.
    e.value AS estimate, -- What was expected before outcomes arrived.
    e.low AS estimate_low, -- The low end of its 95% interval.
    e.high AS estimate_high, -- The high end.
    e.reliable, -- Whether the estimate can be trusted.
    p.value AS measured, -- What the outcomes gave; NULL until they are in.
    p.low AS measured_low, -- The low end of its 95% interval.
    p.high AS measured_high, -- The high end.
    p.estimated AS rests_on_expected, -- Whether it rests on expected outcomes, as ROI does when records were acted on.
    coalesce(p.baseline_value, e.baseline_value) AS baseline_value, -- The same metric on the hold-out.
    p.fell, -- Whether the measurement is materially and significantly worse.
    coalesce(v.status, 'pending') AS outcomes -- The status of the batch's evaluation; pending if it has none.
FROM known k
LEFT JOIN batches b ON b.monitor = k.monitor AND b.baseline = k.baseline AND b.batch = k.batch
LEFT JOIN evaluations v ON v.monitor = k.monitor AND v.baseline = k.baseline AND v.batch = k.batch
LEFT JOIN estimates e ON e.monitor = k.monitor AND e.baseline = k.baseline AND e.batch = k.batch AND e.metric = k.metric
LEFT JOIN performance p ON p.monitor = k.monitor AND p.baseline = k.baseline AND p.batch = k.batch AND p.metric = k.metric;
