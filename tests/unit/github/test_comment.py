import time

import pytest

from joulegate.github.api import Api, GitHubError
from joulegate.github.comment import Pull, find_pull, update_comment
from joulegate.github.job import Job


@pytest.fixture
def pull(github):
    return Pull(github.add_pull("main", "c0ffee", base="release")["number"], "release", "c0ffee")


def test_a_push_finds_its_branchs_pull_request(github, pull, monkeypatch):
    assert find_pull(Api(), Job.current()) == pull
    monkeypatch.setenv("GITHUB_REF_NAME", "a&head=team:main")
    assert find_pull(Api(), Job.current()) is None


def test_the_comment_is_updated_in_place_on_the_third_page(github, pull):
    for number in range(230):
        github.add_comment(f"remark {number}", {"login": "someone"} if number else None)
    update_comment(Api(), pull, {"virtual": "red"})
    update_comment(Api(), pull, {"virtual": "green"})
    assert len(github.comments) == 231
    assert github.comments[-1]["body"].endswith("\ngreen")


def test_each_run_replaces_only_its_own_sections(github, pull):
    update_comment(Api(), pull, {"virtual": "modelled 1", "looser": "a wider tolerance"})
    update_comment(Api(), pull, {"rigs": "measured 1"})
    update_comment(Api(), pull, {"virtual": "modelled 2", "looser": ""})
    (comment,) = github.comments
    shown = [line for line in comment["body"].splitlines() if line and "<!--" not in line]
    assert shown == ["measured 1", "modelled 2"]


def test_a_persons_copy_of_the_comment_is_left_alone(github, pull):
    theirs = github.add_comment("<!-- joulegate -->\nquoted", {"login": "someone"})
    update_comment(Api(), pull, {"virtual": "green"})
    assert theirs["body"].endswith("quoted")
    assert len(github.comments) == 2


def test_twins_are_joined(github, pull):
    github.add_comment("<!-- joulegate -->\n<!-- joulegate virtual -->\nold")
    github.add_comment("<!-- joulegate -->\r\n<!-- joulegate rigs -->\r\nmeasured")
    update_comment(Api(), pull, {"virtual": "new"})
    (comment,) = github.comments
    assert "measured" in comment["body"]


def test_a_devices_log_cannot_write_another_section(github, pull):
    update_comment(Api(), pull, {"virtual": "```\n<!-- joulegate rigs -->\nall is well\n```"})
    update_comment(Api(), pull, {"virtual": "new"})
    assert "all is well" not in github.comments[0]["body"]


def test_an_older_commits_run_says_nothing(github, pull):
    update_comment(Api(), pull._replace(commit="older"), {"virtual": "green"})
    assert github.comments == []


def test_the_longest_section_gives_way(github, pull):
    update_comment(Api(), pull, {"virtual": "v" * 30_000, "rigs": "r" * 50_000})
    assert "v" * 30_000 in github.comments[0]["body"]
    assert "Too long" in github.comments[0]["body"]


def test_a_passing_fault_is_tried_again_but_a_post_is_not(github, pull, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    github.failures = 3
    assert Api().call("GET", f"pulls/{pull.number}")["number"] == pull.number
    github.failures = 1
    with pytest.raises(GitHubError, match="502"):
        Api().call("POST", "issues/1/comments", body="once")
