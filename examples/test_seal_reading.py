import zlib


def test_seal_reading(bench):
    result = bench.workload("seal_reading", expect=zlib.crc32(bench.payload).to_bytes(4, "little"))
    result.assert_within_baseline()
