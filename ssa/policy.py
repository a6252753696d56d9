"""Every tuning number behind a status or an alert. Users' own are in `ssa.config.thresholds`.

`python -m benchmarks.ablation` halves and doubles each in turn, and counts the verdicts that change.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """Every tuning number, each with its reason."""

    # Effect sizes. One scale serves wherever a share of rows has to be called small or large.
    negligible_share: float = 0.001
    """Treated as none, while keeping logarithms and inverses finite: PSI's floor, and a thin pocket."""
    thin_share: float = 0.01
    """A tail or a level with no more of training is barely covered: a model learns little from so few."""
    small_share: float = 0.05
    """Enough rows to speak of: a segment that may alert, or the exceptions that a stuck column may have."""
    material_share: float = 0.1
    """What reweighting must leave of the hold-out, and the constant days that make an input a daily rate."""
    large_share: float = 0.25
    """More than a population moves by itself: one value's gain, a jump in blanks, or a bad join."""
    mean_shift: float = 0.2
    """In standard deviations, Cohen's small effect. Overconfidence does not move a mean forecast that far."""
    rescaled: float = 3
    """Values this many times beyond training's suggest another unit. Ordinary trends stay well below it."""
    blatantly_rescaled: float = 10
    """From here no change of population is believed. Below it, real series such as interest rates do move."""

    # Evidence.
    sure: float = 3
    """Standard errors, where there is no p-value. A monitor looks every day, so two are too few."""
    min_cell_rows: int = 5
    """Cochran's rule for the expected count of a chi-square cell."""
    min_sample: int = 50
    """Fewer rows cannot measure harm, and fewer distinct values do not make a column continuous."""
    min_rows: int = 100
    """A smaller batch cannot show a material change at `alpha`, so it is `insufficient`, and never `ok`."""
    min_daily_rows: int = 20
    """The least that will do where training's own days are small too, and set the yardstick."""

    # Seasonal variation.
    full_day: float = 0.8
    """A day with this share of training's median rows is judged alone. Days are seldom of one size."""
    min_days: int = 14
    """Two weeks show each kind of day twice. As many batches count as recent."""
    season_days: int = 21
    """Days on each side of a date that count as its season. With 14, more faults and false alarms pass."""
    min_comparable_days: int = 3
    """With fewer, one odd day would be the yardstick."""
    noise_multiple: float = 2
    """Training's periods differ in truth only beyond this many times what sampling gives."""
    odd_periods: float = 1.5
    """Training's oddest periods are left out of what is usual, since a holiday would hide real faults."""
    seasonal_margin: float = 1.2
    """Room above the usual, since a new day is often odder than any before. It halves the false alarms."""
    edge_of_season: float = 0.8
    """From this share of its allowance, an input that has parted from related ones is a suspect."""
    unknown_season: float = 2
    """In a season that training lacks, an input may move this many times its allowance and not be broken."""
    unseasonal_share: float = 0.5
    """A season explains most of a shift. If comparable days leave this share of its PSI, it is a trend."""
    max_periods: int = 400
    """Bounds the work on many years of days, and leaves one year whole."""

    # The feed's own health.
    volume_ratio: float = 2
    """Rows must halve or double, beyond their usual spread. Ordinary busy and quiet days stay within that."""

    # Root cause.
    max_related_inputs: int = 40
    """Relationships cover the most important inputs only, as their cost grows with the square."""
    leading_inputs: int = 10
    """Pockets cover this many inputs, since among more every row is in one. A search makes as many edits."""
    coarse_bins: int = 10
    """Deciles: fine enough to reweight by, and coarse enough to fill a table of pairs."""
    candidates: int = 3
    """The inputs tried in each round. The one that moved most is often a symptom of the next."""
    rewrite_prior: float = 4
    """In chi-square units. It decides between damage and population for an input unrelated to the others."""
    population_residual: float = 2
    """Reweighting is never exact, so after it a rewriting must fit this many times better to be believed."""
    shift_residual: float = 0.2
    """A change is a plain offset or factor if that leaves under this share of it unexplained."""
    join_sure: float = 4
    """A bad join needs this many standard errors as well as `alpha`, since fits have long tails."""
    join_explains: float = 0.6
    """After other edits, which disturb every fit, a bad join must explain this share of what is left."""
    agreement: float = 0.5
    """Logged forecasts are mismatched if their correlation with the inputs is under this, and has halved."""

    # Impact.
    replay_rows: int = 6_000
    """Enough to measure a fall of 0.01 in AUC, with one quick call of the model for each broken column."""
    resamples: int = 30
    """Bootstrap replicates. They give a standard error to about an eighth of itself."""
    change_per_loss: float = 3
    """With no outcomes, moving forecasts by 15% of their spread counts as 5% more error."""

    # Outcomes.
    measured_harm: float = 2
    """A measured fall must be this many times the harm thresholds, which are low as a replay is a guess."""
    sure_share: float = 0.5
    """The share of a material fall that must be beyond chance. All of it would need far larger batches."""
    unmeasured_margin: float = 2.5
    """With no hold-out a fall must be this many times larger, as the baseline's figure is a guess too."""
    roi_fall: float = 0.2
    """A material fall in ROI, as a share of the money that comes back. It is far noisier than AUC."""
    permutations: int = 3
    """Shuffles of the hold-out's days. Each gives many runs of days, so a few estimate their variance."""
    false_falls: float = 0.05
    """The chance that a year of daily looks at an unchanged model shows a fall in any metric."""
    tracked_batches: int = 30
    """The latest measured batches that estimates learn from. It bounds the work, and is a month of days."""

    # Refresh advice.
    refresh_gain: float = 0.02
    """The share of loss that a shadow must remove. Below it a refresh is not worth its risk and work."""
    recent_periods: int = 5
    """The months or files that shadows learn from, and that are pooled. More would outlast a regime."""
    shadow_trees: int = 40
    """Few enough that a shadow seldom overfits one period."""
    shadow_leaves: int = 8
    """Room for three inputs to interact."""
    shadow_rows: int = 10_000
    """More rows hardly help so small a model. Small batches are pooled until they have this many."""
    recalibration_rows: int = 200_000
    """Bounds the work, and leaves 200 events where one record in a thousand is an event."""
    blocks: int = 10
    """A forward test is cut into this many, or one for each day, as neighbours are not independent."""

    # Alerts.
    hysteresis: float = 0.5
    """An alert lasts while this share of the warning size remains, so one on the edge does not flap."""
    calm_batches: int = 7
    """A week without drift resolves a refresh alert, so that a quiet weekend does not."""
    quiet_days: int = 7
    """A cause that returns sooner is the same incident, so one that shows every weekend pages once."""
    grace_hours: float = 6
    """How late a delivery may be before it is missing: time for a failed job to be run again."""


POLICY = Policy()
