import json

from joulegate.records.baseline import load_baseline
from tests.support.checkout import ROOT

COMMITTED = ROOT / "tests" / "baselines" / "virtual.json"


def test_a_baseline_reads_the_same_after_a_formatter_and_a_windows_checkout(tmp_path):
    text = json.dumps(json.loads(COMMITTED.read_text()), sort_keys=True, indent="\t")
    (tmp_path / "virtual.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_baseline(tmp_path / "virtual.json") == load_baseline(COMMITTED)
