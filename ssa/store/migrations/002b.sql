-- The alerts of one cause share its current severity, a cause can be muted, and its end is told.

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
