def test_protocol(bench, protocol):
    result = bench.protocol(**protocol)
    result.assert_within_baseline()
