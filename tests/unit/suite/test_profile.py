import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulegate.device.device import Account
from joulegate.workloads.profile import ProfileSum

paths = st.lists(st.sampled_from(["a", "bb", "c"]), min_size=1, max_size=5).map(";".join)


def mean_of(cycles, requests=1):
    total = ProfileSum()
    total.add_account(Account(0, 0, 0, 0), requests)
    total.add_paths(cycles)
    return total.mean()


@given(st.dictionaries(paths, st.sampled_from([2, 30, 4000, 500_000])))
def test_folding_small_paths_loses_no_cycles(cycles):
    profile = mean_of(cycles, 2)
    assert sum(profile.paths.values()) == pytest.approx(sum(cycles.values()) / 2)
    assert sum(profile.functions.values()) == pytest.approx(sum(cycles.values()) / 2)


def test_a_small_path_goes_to_its_caller_but_its_function_is_kept():
    profile = mean_of({"a": 1, "a;b": 1, "a;b;c": 10_000, "a;d": 3})
    assert profile.paths == {"a": 4, "a;b": 1, "a;b;c": 10_000}
    assert profile.functions["d"] == 3
