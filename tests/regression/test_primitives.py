def test_primitive(bench, primitive):
    result = bench.primitive(**primitive)
    result.assert_within_baseline()
