def test_memory(bench, key):
    result = bench.memory(key=key)
    result.assert_within_baseline()


def test_idle(bench, mhz):
    result = bench.idle(mhz=mhz)
    result.assert_within_baseline()


def test_code_size(bench):
    result = bench.code_size()
    result.assert_within_baseline()
