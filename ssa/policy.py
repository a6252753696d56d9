"""Every tuning number behind a status or an alert. Users' own are in `ssa.config.thresholds`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    min_cell_rows: int = 5
    negligible_share: float = 0.001
    small_share: float = 0.05
    material_share: float = 0.1
    large_share: float = 0.25
    sure: float = 3
    mean_shift: float = 0.2
    hysteresis: float = 0.5
    min_rows: int = 100
    min_daily_rows: int = 20
    min_sample: int = 50
    rescaled: float = 3
    blatantly_rescaled: float = 10
    max_related_inputs: int = 40
    max_pocket_inputs: int = 10
    coarse_bins: int = 10
    ridge: float = 0.05
    min_days: int = 14
    season_days: int = 21
    seasonal_bins: int = 20
    max_periods: int = 400
    replay_rows: int = 6_000
    resamples: int = 30
    change_per_loss: float = 3
    candidates: int = 3
    fault_prior: float = 30
    shift_prior: float = 4
    measured_harm: float = 2
    roi_fall: float = 0.2
    unmeasured_margin: float = 2.5
    calm_batches: int = 7
    grace_hours: float = 6


POLICY = Policy()
