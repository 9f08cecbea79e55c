"""The thresholds that define each kind of finding, at each sensitivity."""

from dataclasses import dataclass

from apps.analysis.model import Sensitivity

# Shares of the level. The first is the definition of a stall, so no sensitivity changes it.
STALLED = 0.5
STOPPED = 0.1
# Two stalls are one unless throughput rises above this between them.
RECOVERED = 2 / 3

# With fewer intervals, there is no level to measure against, and only a stop can be detected.
MIN_INTERVALS = 8


@dataclass(frozen=True)
class Thresholds:
    # The accepted chance that noise alone makes a stall somewhere in a run.
    false_alarm: float
    # The least change that makes a dip or a shift: as a share of the level, and in units of the noise.
    change: float
    sigmas: float
    # The least rise of latency that makes an episode, as a multiple of the usual one.
    latency_rise: float

    @property
    def level_sigmas(self) -> float:
        """Returns the deviations that must separate two levels. Medians need fewer than one interval."""
        return 0.8 * self.sigmas


THRESHOLDS: dict[Sensitivity, Thresholds] = {
    "low": Thresholds(false_alarm=1e-9, change=0.3, sigmas=7.0, latency_rise=2.5),
    "normal": Thresholds(false_alarm=1e-3, change=0.15, sigmas=5.0, latency_rise=1.5),
    "high": Thresholds(false_alarm=1e-1, change=0.075, sigmas=3.5, latency_rise=1.25),
}
