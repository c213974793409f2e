def test_gateway(bench, gateway):
    result = bench.gateway(**gateway)
    result.assert_within_baseline()
