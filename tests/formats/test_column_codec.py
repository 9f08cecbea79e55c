import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.formats.column_codec import decode, encode

printed = st.integers(-(10**12), 10**12).map(lambda hundredths: float(f"{hundredths / 100:.2f}"))


@settings(derandomize=True, deadline=None)
@given(st.lists(printed | st.just(float("nan"))) | st.lists(st.floats()))
def test_every_value_comes_back_exactly(values):
    np.testing.assert_array_equal(decode(encode({"x": np.array(values)}))["x"], values)


def test_printed_values_take_about_two_bytes():
    rates = np.random.default_rng(0).normal(1000, 30, 10_000).round(2)
    assert len(encode({"t_s": np.arange(1.0, 10_001), "throughput": rates})) < 2 * len(rates)


def test_only_the_wanted_columns_are_unpacked():
    blob = encode({"a": np.zeros(3), "b": np.ones(3)})
    assert {name: list(column) for name, column in decode(blob, ["b", "c"]).items()} == {"b": [1, 1, 1]}


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="newer BenchHub"):
        decode(b"\x02" + encode({"a": np.zeros(3)})[1:])
