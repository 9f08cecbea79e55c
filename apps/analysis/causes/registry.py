"""The causes that are looked for. Between equally good ones, the earlier is named first."""

from apps.analysis.causes.suspects import (
    binlog_rotation,
    checkpoint,
    cpu_contention,
    flow_control,
    io_saturation,
    lock_wait,
    memory_pressure,
    unresponsive,
    writeback,
)

SUSPECTS = (
    flow_control.SUSPECT,
    memory_pressure.SUSPECT,
    checkpoint.SUSPECT,
    writeback.SUSPECT,
    binlog_rotation.SUSPECT,
    io_saturation.SUSPECT,
    lock_wait.SUSPECT,
    unresponsive.SUSPECT,
    cpu_contention.SUSPECT,
)
