def test_report_cycle(bench):
    result = bench.app(
        "build",
        phases={
            "boot": "rst:0x5",
            "join": "phy_version",
            "send": "sta ip:",
            "stop": "reading accepted",
            "sleep": "going to sleep",
        },
    )
    result.assert_within_baseline()
