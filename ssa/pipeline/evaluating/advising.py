"""Give refresh advice at the end of each period with outcomes: a file, a month, or a week of days."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby

import numpy as np

from ssa.baseline import Baseline
from ssa.config import Config
from ssa.decision.advice import BROKEN_FEED, REFRESHING, Advice, advise
from ssa.performance import refresh, segments
from ssa.performance.prequential import ForwardTester, PeriodTest
from ssa.performance.refresh import Decomposition
from ssa.pipeline.deliveries import digest_of
from ssa.pipeline.evaluating import joining, labelled
from ssa.policy import POLICY
from ssa.profiling.batches import DayPartition
from ssa.profiling.windows import Window
from ssa.store import advice as advice_table
from ssa.store import results
from ssa.store.advice import StoredAdvice
from ssa.store.database import Store
from ssa.store.results import Key
from ssa.wording import advice as wording

WEEK, WEEKS_A_MONTH = timedelta(7), 4
UNKNOWN_PARTS = Decomposition(np.nan, np.nan, np.nan)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Period:
    """The partitions that one piece of advice covers. `name` is that of its last batch."""

    name: str
    partitions: Sequence[DayPartition]
    is_week: bool

    @property
    def day(self) -> date:
        return self.partitions[-1].day

    @property
    def in_a_month(self) -> int:
        """How many such periods a month has. A file stands for a month."""
        return WEEKS_A_MONTH if self.is_week else 1


History = Sequence[tuple[Period, StoredAdvice]]


def periods(config: Config, partitions: Sequence[DayPartition]) -> list[Period]:
    """Cut partitions, which are in order of time. A month's end also ends a week."""

    def period_of(partition: DayPartition) -> object:
        weekly = partition.dated and config.cadence == "daily"
        return (
            (partition.day.isocalendar()[:2], partition.day.month) if weekly else judged_in(config, partition)
        )

    groups = (list(group) for _, group in groupby(partitions, period_of))
    return [Period(judged_in(config, g[-1]), g, g[-1].dated and config.cadence == "daily") for g in groups]


def of_batches(
    config: Config, partitions: Sequence[DayPartition], names: Collection[str]
) -> list[DayPartition]:
    """Those with rows that belong to the named days, files or months."""
    return [p for p in partitions if p.rows and judged_in(config, p) in names]


def usable(
    store: Store, config: Config, version: int, partitions: Sequence[DayPartition]
) -> list[DayPartition]:
    """Less any with a critical feed fault, which is not the model's."""
    broken = results.broken(store, version)
    return [partition for partition in partitions if judged_in(config, partition) not in broken]


def judged_in(config: Config, partition: DayPartition) -> str:
    """The name of the smallest batch that holds a partition."""
    return Window.containing(partition.day, config.cadence).name if partition.dated else partition.file


def recent(history: History) -> History:
    """The earlier periods that the next advice learns from: the last few, and more while those are small."""
    least = (POLICY.recent_periods - 1) * (history[-1][0].in_a_month if history else 1)
    records = np.cumsum([advice.records for _, advice in reversed(history)])
    return history[-max(least, int(np.searchsorted(records, POLICY.shadow_rows))) :]


def _standing(given: Sequence[StoredAdvice]) -> StoredAdvice:
    """The last, unless that is to wait after a refresh was advised, which only `keep` takes back."""
    decided = next((advice for advice in reversed(given) if advice.action != "wait"), given[-1])
    return decided if decided.action in REFRESHING else given[-1]


def _wait(period: Period) -> StoredAdvice:
    """For a period whose feed was at fault throughout."""
    return StoredAdvice(period.day, "wait", BROKEN_FEED, summary=wording.BROKEN_FEED, evidence=period.name)


def _apart(history: History, latest: Period) -> History:
    """The earlier periods whose forward tests share no day. Even a short week's covers seven."""
    kept, following = list[tuple[Period, StoredAdvice]](), latest
    for period, advice in reversed(history):
        if not following.is_week or period.day <= following.day - WEEK:
            kept.insert(0, (period, advice))
            following = period
    return kept


def _unexpired(members: Sequence[Period]) -> list[DayPartition]:
    return [partition for period in members for partition in period.partitions if not partition.expired]


@dataclass(frozen=True, eq=False)
class Adviser:
    """Keeps one baseline's advice up to date."""

    store: Store
    config: Config
    version: int
    baseline: Baseline
    digests: Mapping[DayPartition, str]
    """Of the outcomes that were just joined. Advice on the periods before those stays as it is."""
    _loaded: dict[DayPartition, labelled.LabelledPartition] = field(default_factory=dict)

    def update(self, settled: Sequence[DayPartition], months: Sequence[Window]) -> dict[str, StoredAdvice]:
        """Returns the advice that covers each batch of the `settled` partitions, and each of the `months`."""
        stored, sound = (
            advice_table.load(self.store, self.version),
            usable(self.store, self.config, self.version, settled),
        )
        history = self._history(sound, stored)
        places, spoiled = {partition: i for i, partition in enumerate(settled)}, {*settled} - {*sound}
        waits = [(p, _wait(p)) for p in periods(self.config, settled) if spoiled.issuperset(p.partitions)]
        given = sorted([*history, *waits], key=lambda pair: places[pair[0].partitions[-1]])
        named = {period.name: advice for period, advice in given}
        covering = {judged_in(self.config, p): advice for period, advice in given for p in period.partitions}
        for month in months:  # a month of days or files takes the advice that stood at its end
            if month.name not in named and (within := [advice for _, advice in given if advice.day in month]):
                named[month.name] = covering[month.name] = _standing(within)
        for name in named.keys() - {period.name for period, _ in history}:
            if name not in stored or stored[name].evidence != named[name].evidence:
                advice_table.add(self.store, Key(self.version, name), named[name])
        advice_table.remove(self.store, [Key(self.version, name) for name in stored.keys() - named.keys()])
        return covering

    def _history(self, sound: Sequence[DayPartition], stored: Mapping[str, StoredAdvice]) -> History:
        """Each period's advice. It is worked out and stored again if its evidence has changed."""
        history: list[tuple[Period, StoredAdvice]] = []
        for period in periods(self.config, sound):
            advice = stored.get(period.name)
            if any(partition.expired for partition in period.partitions):  # what was advised then stays
                names = [name for p in period.partitions if (name := judged_in(self.config, p)) in stored]
                period, advice = (
                    (replace(period, name=names[-1]), stored[names[-1]]) if names else (period, None)
                )
            elif period.partitions[-1] in self.digests:
                outcomes = [(p.digest, p.mended, self.digests.get(p)) for p in period.partitions]
                earlier = [advice.evidence for _, advice in history[-1:]]
                evidence = digest_of(outcomes, earlier, self.config.costs, self.config.threshold)
                if not advice or advice.evidence != evidence:
                    advice = self._advise(period, recent(history), evidence)
            history += [(period, advice)] if advice else []
        return history

    def _advise(self, period: Period, before: History, evidence: str) -> StoredAdvice:
        log.debug("Measuring what a refresh would gain, at %s", period.name)
        recent_periods = [*(earlier for earlier, _ in before), period]
        partitions, latest = _unexpired(recent_periods), period.partitions
        if period.is_week:  # one that has only just begun is tested together with the days before it
            latest = [partition for partition in partitions if partition.day > period.day - WEEK]
        self._load(partitions)
        rows = labelled.in_time_order([self._loaded[partition].rows for partition in partitions])
        earlier, tested = rows.split(len(rows) - self._count(latest))

        test = self._tester.test(earlier, tested)
        blocks = test.tests.blocks if test else np.zeros((0, refresh.COLUMNS))
        pooled = [] if self._tester.lacks_a_class(tested) else _apart(before, period)
        measured = self.baseline.snapshot.labelled.measured
        advice = advise(
            [*(np.reshape(given.forward_test, (-1, refresh.COLUMNS)) for _, given in pooled), blocks],
            measured=measured,
            least=period.in_a_month,  # one odd week, such as a holiday's, clears no model
        )

        gain, records = advice.gain, sum(self._loaded[partition].count for partition in period.partitions)
        parts = advice.tests.decompose(self._tester.usual_loss) if gain and measured else UNKNOWN_PARTS
        worth = records * self._worth(advice, test) if gain and test else np.nan
        oldest = [*(member for member, _ in pooled), period][-advice.periods]
        start = len(rows) - self._count(
            {*_unexpired(recent_periods[recent_periods.index(oldest) :]), *latest}
        )
        weak = segments.search(self._tester.task, rows, start, self._tester.expected) if gain else []
        on_latest = advice.tests.best_recalibration == refresh.RECALIBRATED[0]
        stored = StoredAdvice(
            period.day,
            advice.action,
            advice.rule.name,
            gain=gain.value if gain else None,
            low=gain.low if gain else None,
            high=gain.high if gain else None,
            worth=worth,
            **parts._asdict(),
            fit_partitions=len(latest if on_latest else partitions),
            records=records,
            summary=wording.summary(advice, parts, worth, weak, self._tester.task != "regression"),
            evidence=evidence,
            forward_test=blocks.ravel().tolist(),
        )
        named = [{"variable": v.name, "segment": v.bins[i].label, **test._asdict()} for v, i, test in weak]
        advice_table.add(self.store, Key(self.version, period.name), stored, named)
        return stored

    def _worth(self, advice: Advice, test: PeriodTest) -> float:
        """In money, for each record."""
        if not self.config.costs:
            return np.nan
        threshold = np.array([[labelled.evaluator_of(self.config, self.baseline).threshold]])
        tests = advice.tests
        column = tests.best_recalibration if advice.action == "recalibrate" else tests.best_retraining
        return test.worth(column, self._tester.expected(threshold))

    def _load(self, partitions: Sequence[DayPartition]) -> None:
        """Hold just these in memory."""
        for partition in self._loaded.keys() - set(partitions):
            del self._loaded[partition]
        missing = [partition for partition in partitions if partition not in self._loaded]
        if any(partition not in self.digests for partition in missing):
            joining.reach_back(self.store, self.config, self.baseline.snapshot.metadata, missing[0].day)
        for period in periods(self.config, missing):
            self._loaded.update(
                labelled.with_inputs(self.store, self.config, self.baseline, period.partitions)
            )

    def _count(self, partitions: Collection[DayPartition]) -> int:
        return sum(len(self._loaded[partition].rows) for partition in partitions)

    @cached_property
    def _tester(self) -> ForwardTester:
        distribution = self.baseline.snapshot.distribution
        names = [variable.name for variable in distribution.inputs]
        return ForwardTester(distribution.task, self.baseline.snapshot.labelled, names)
