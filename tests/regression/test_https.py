def test_https_request(bench, key, mhz):
    result = bench.https_request(key=key, mhz=mhz)
    result.assert_within_baseline()
