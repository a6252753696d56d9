"""From verdicts to alerts: signals, incidents, the life of an alert, and whom to notify."""
