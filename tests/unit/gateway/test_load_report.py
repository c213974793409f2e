import pytest

from joulegate.errors import Crash, RigFault
from joulegate.gateway.load import seconds_taken

SUITE = "ECDHE-ECDSA-AES128-GCM-SHA256"
REPORT = f"""Benchmarking 127.0.0.1 (be patient).....done

Server Software:        
SSL/TLS Protocol:       TLSv1.2,{SUITE},256,128
Document Length:        512 bytes

Time taken for tests:   0.313 seconds
Complete requests:      100
Failed requests:        0
Total transferred:      75000 bytes
HTML transferred:       51200 bytes
Requests per second:    320.00 [#/sec] (mean)
"""  # noqa: W291 - as ab prints it for a server that gives no name


def test_a_clean_report_gives_its_time():
    assert seconds_taken(REPORT, 100, 512, SUITE) == 0.3125


@pytest.mark.parametrize(
    ("clean", "spoilt", "message"),
    [
        ("requests:        0", "requests:        1", "1 refused, cut short"),
        ("Total", "Non-2xx responses:      7\nTotal", "7 with a status other than 2xx"),
        ("Total", "Write errors:           2\nTotal", "2 not sent"),
        ("..done", "SSL handshake failed (5).\n..done", "1 with a TLS error"),
        ("requests:      100", "requests:      60", "40 not done"),
        ("51200", "51199", "came to 51,199 bytes"),
        ("512 bytes", "0 bytes", "bodies of 512 bytes"),
        ("TLSv1.2", "TLSv1.3", "negotiated TLSv1.3"),
        ("AES128", "AES256", "negotiated .*AES256"),
        ("SSL/TLS Protocol", "Other", "negotiated no TLS"),
    ],
)
def test_any_failure_leaves_the_round_with_no_figure(clean, spoilt, message):
    with pytest.raises(Crash, match=message):
        seconds_taken(REPORT.replace(clean, spoilt), 100, 512, SUITE)


def test_a_generator_that_gave_up_is_a_rig_fault():
    said = "Benchmarking 127.0.0.1 (be patient)...apr_pollset_poll: The timeout has expired\n"
    with pytest.raises(RigFault, match=r"ab gave up: apr_pollset_poll: The timeout has expired$"):
        seconds_taken(said, 100, 512, SUITE)
