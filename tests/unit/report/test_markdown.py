import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from joulegate.config.battery import Battery
from joulegate.report.markdown import code, escape, summary, table
from joulegate.verdict import Verdict
from tests.support.report_runs import faulted, hostile_run, request, run_of, suite

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
markup = st.text(alphabet="ab1 \n\\`*_[]()<>&|~$#@!-+=./;", min_size=1, max_size=20).filter(
    str.strip
)


def inline_tokens(markdown):
    return [child for token in PARSER.parse(markdown) for child in token.children or []]


def shown(tokens):
    return "".join(token.content for token in tokens).replace("\u2060", "")


@given(markup)
def test_escaped_text_reads_as_it_was_written(text):
    assert PARSER.parse(escape(text))[0].type == "paragraph_open"
    tokens = inline_tokens(escape(text))
    assert {token.type for token in tokens} == {"text"}
    assert shown(tokens).replace("## [", "##[") == " ".join(text.split()).replace("## [", "##[")


@given(markup)
def test_text_and_code_stay_in_their_cell(text):
    tokens = PARSER.parse(table(["a", "b", "c"], [[escape(text), code(text), "end"]]))
    *_, plain, coded, last = (token.children for token in tokens if token.type == "inline")
    assert {token.type for token in plain} == {"text"}
    assert [token.type for token in coded] == ["code_inline"]
    assert shown(last) == "end"


@pytest.mark.parametrize(
    "text", ["@octocat", "#12", "GH-12", "a@example.com", "https://a.example", "www.a.io", ":tada:"]
)
def test_what_github_would_link_is_broken_up(text):
    visible = "".join(token.content for token in inline_tokens(escape(text)))
    assert text not in visible
    assert visible.replace("\u2060", "") == text


def test_an_option_can_still_be_copied():
    assert (
        escape("CONFIG_MBEDTLS_ECP_NIST_OPTIM: y to n") == "CONFIG_MBEDTLS_ECP_NIST_OPTIM: y to n"
    )


def test_a_green_run_is_one_line():
    assert summary(run_of(suite())) == (
        "✓ **Joulegate: pass.** 70 cells passed on virtual (modelled).\n"
    )
    improved = summary(run_of([request(), request("rsa1024", factor=0.8)]))
    assert improved.count("\n") == 1
    assert "throughput +25.0% in `https_request[rsa1024-240mhz]`" in improved


def test_the_worst_cells_come_first():
    factors = {"rsa1024": 0.5, "rsa2048": 1.1, "rsa3072": 1.0, "secp192r1": 1.4}
    text = summary(run_of([request(key, factor=factor) for key, factor in factors.items()]))
    assert re.findall(r"^\| `https_request\[(\w+)", text, re.M) == [
        "secp192r1",
        "rsa2048",
        "rsa1024",
    ]


def test_a_regression_is_priced_in_days_of_battery():
    # 3,600 C, at 1,000 connections a day of 160 mJ and then of 240 mJ, which at 5 V is 32 and 48 C.
    battery = Battery(capacity_mah=1000, sleep_ua=0, connections_per_day=1000)
    run = run_of([request("rsa1024", factor=1.5)])
    assert "costs 37.5 days of battery" in summary(run, battery)
    assert "112.5 days become 75.0" in summary(run, battery)
    assert "battery" not in summary(run)
    at_4_volts = run_of([request("rsa1024", factor=1.5, supply_volts=4)])
    assert "90.0 days become 60.0" in summary(at_4_volts, battery)


def test_a_crash_is_not_hidden_by_many_regressions():
    crash = faulted([request()], Verdict.CRASH, "the device panicked", "Guru Meditation Error")
    text = summary(run_of(suite(1.3) + crash))
    assert "the device panicked" in text
    assert "Guru Meditation Error" in text
    assert text.count("\n") < 40


def test_it_fits_a_comment_whatever_the_run_holds():
    wall = "\n".join(["*" * 5000] * 50)
    cells = [request(f"{index}{'k' * 9000}", factor=1.5, cause=[wall] * 50) for index in range(30)]
    cells += [faulted([request()], reason=f"{index}{wall}", log=wall)[0] for index in range(30)]
    text = summary(run_of(cells))
    assert len(text) < 65_536
    assert text.startswith("✗ **Joulegate: regression.**")


def test_users_text_stays_text():
    text = summary(hostile_run(), Battery())
    tokens = inline_tokens(text)
    assert {each.type for each in tokens} == {"text", "code_inline", "strong_open", "strong_close"}
    assert "html_block" not in {token.type for token in PARSER.parse(text)}
    assert not any("@octocat" in each.content for each in tokens if each.type == "text")
    assert not re.search(r"^\s*::|##\[|\x1b", text, re.MULTILINE)
