"""The lab's recordings of real servers, on which the rules must keep their accuracy."""

import pytest

from benchmarks.cause_lab.recording import NO_CAUSE, load_all
from benchmarks.cause_lab.score import RECORDINGS, outcomes
from benchmarks.cause_lab.views import VIEWS


@pytest.fixture(scope="module")
def recordings():
    return load_all(RECORDINGS)


def provoked_stalls(recordings, view):
    found = [one for recording in recordings for one in outcomes(recording, view(recording.readings))]
    return [one for one in found if one.truth and one.finding.kind == "stall"]


@pytest.fixture(scope="module")
def stalls(recordings):
    return provoked_stalls(recordings, list)


def test_the_true_cause_ranks_first_and_mostly_with_high_confidence(stalls):
    assert len(stalls) >= 50
    assert sum(one.right for one in stalls) >= 0.9 * len(stalls)
    assert sum(one.right and one.confident for one in stalls) >= 0.6 * len(stalls)


def test_a_stall_that_leaves_no_trace_gets_no_cause(stalls):
    assert {one.named for one in stalls if one.truth.cause == NO_CAUSE} == {NO_CAUSE}


def test_of_four_instances_the_one_at_fault_is_blamed(stalls):
    found = {(one.named, one.first.instance) for one in stalls if one.recording == "four-instances"}
    assert found == {("dirty-page-writeback", "db3"), ("lock-wait", "db1")}


@pytest.mark.parametrize("view", VIEWS)
def test_with_any_telemetry_a_wrong_cause_is_hardly_ever_confident(recordings, view):
    found = provoked_stalls(recordings, VIEWS[view])
    assert sum(one.misleading and one.confident for one in found) <= 0.02 * len(found)
