"""The causes that are looked for. Between equally good ones, the earlier is named first."""

from apps.analysis.causes.candidates import Candidate
from apps.analysis.causes.case import Case
from apps.analysis.causes.suspects import (
    binlog_rotation,
    bulk_read,
    bulk_write,
    checkpoint,
    cpu_contention,
    expensive_query,
    extra_load,
    flow_control,
    io_saturation,
    lock_wait,
    memory_pressure,
    network,
    unresponsive,
    write_burst,
    writeback,
)

SUSPECTS = (
    flow_control.SUSPECT,
    memory_pressure.SUSPECT,
    bulk_write.SUSPECT,
    bulk_read.SUSPECT,
    expensive_query.SUSPECT,
    extra_load.SUSPECT,
    network.SUSPECT,
    checkpoint.SUSPECT,
    writeback.SUSPECT,
    binlog_rotation.SUSPECT,
    io_saturation.SUSPECT,
    lock_wait.SUSPECT,
    unresponsive.SUSPECT,
    cpu_contention.SUSPECT,
    write_burst.SUSPECT,
)


def candidates_of(case: Case) -> list[Candidate]:
    return [Candidate(suspect, sign) for suspect in SUSPECTS for sign in suspect.examine(case)]
