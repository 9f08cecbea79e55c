import pytest

from apps.analysis import quantities


@pytest.mark.parametrize(("length_s", "text"), [(99.4, "99 s"), (99.7, "100 s"), (5990, "100 min")])
def test_a_duration_that_rounds_up_to_100_has_no_exponent(length_s, text):
    assert quantities.duration(length_s) == text


def test_a_large_negative_number_is_whole():
    assert quantities.number(-1500) == "-1,500"
