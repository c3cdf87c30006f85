"""What Spark's jobs have cost, from the figures that it keeps for its web page."""

from typing import Any

import polars as pl

_TIMES = ("seconds", "longest", "cpu_seconds")
_STAGES = ("stage", "tasks", *_TIMES, "shuffled", "written", "rows", "most_rows")


def stages(session: Any, since: int = 0) -> pl.DataFrame:
    """A row for each `stage` that ran, from this number on; Spark keeps the last spark.ui.retainedStages.

    `tasks`; their `seconds` in all, those of the `longest`, and their `cpu_seconds` in the JVM; the bytes
    `shuffled` and `written`; and the `rows` read from a shuffle, of which one task read `most_rows`.
    """
    context = session.sparkContext
    context._jsc.sc().listenerBus().waitUntilEmpty()
    top = context._gateway.new_array(context._jvm.double, 1)
    top[0] = 1.0
    store, rows = context._jsc.sc().statusStore(), []
    listed = store.stageList(None, False, False, top, None).iterator()
    while listed.hasNext() and (stage := listed.next()).stageId() >= since:
        if (most := store.taskSummary(stage.stageId(), stage.attemptId(), top)).isDefined():
            most = most.get()
            longest = most.executorRunTime().apply(0) / 1000
            times = stage.executorRunTime() / 1000, longest, stage.executorCpuTime() / 1e9
            read = stage.shuffleReadRecords(), int(most.shuffleReadMetrics().readRecords().apply(0))
            sizes = stage.shuffleWriteBytes(), stage.outputBytes()
            rows.append((stage.stageId(), stage.numCompleteTasks(), *times, *sizes, *read))
    types = {name: pl.Float64 if name in _TIMES else pl.Int64 for name in _STAGES}
    return pl.DataFrame(rows, types, orient="row").sort("stage")


def next_stage(session: Any) -> int:
    return int(session.sparkContext._jsc.sc().dagScheduler().nextStageId())
