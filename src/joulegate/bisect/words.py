"""What `joulegate bisect` prints at its end."""

from joulegate.bisect.losses import Loss
from joulegate.bisect.walk import Bisection, Finding
from joulegate.gate.cause import some
from joulegate.records.metrics import metric_named
from joulegate.report import words

_MOST_NAMED = 6


def conclusion(done: Bisection) -> list[str]:
    """The last line names the commit."""
    run = done.ends.run
    rig = words.rig_label(run, words.rigs(run)[0])
    lines = [f"{words.count(done.measurements, 'measurement')} on rig {rig}"]
    if done.unseen:
        options = some(done.unseen, _MOST_NAMED)
        lines.append(f"This rig cannot see {options}, so only a board shows what that did.")
    if not done.first:
        lines += [each.reason for each in run.cells if not each.comparisons][:1]
        return [*lines, f"The ends do not differ for the worse: {words.tally(run)}"]
    rows = [("commit", "subject", "cell", "loss", "share"), *map(_row, done.findings)]
    if len(done.findings) > 1:
        lines.append(f"The loss came in {len(done.findings)} steps.")
    cause = [f"  {sentence}" for sentence in done.cause]
    lines += ["", words.columns(rows, text_columns=4), "", f"What {_name(done.first)} changed"]
    return [*lines, *cause, "", _verdict(done.first)]


def _row(finding: Finding) -> tuple[str, ...]:
    loss, share = next(iter(finding.shares.items()))
    count = len(finding.commits)
    if finding.is_spread:
        subject = f"({words.count(count, 'commit')}, in steps too small to tell apart)"
    else:
        subject = f"(one of {count} commits)" if count > 1 else finding.commits[0].subject[:50]
    return _name(finding), subject, loss.cell, _amount(loss, share), f"{share:.0%}"


def _amount(loss: Loss, share: float) -> str:
    if not loss.metric:
        return "crash"
    metric = metric_named(loss.metric)
    if loss.change is None:  # from nothing
        return f"{metric.title} +{metric.format(share * loss.excess)}"
    return f"{metric.title} {words.percent(share * loss.change)}"


def _name(finding: Finding) -> str:
    last = finding.commits[-1].commit[:7]
    return last if len(finding.commits) == 1 else f"{finding.before.commit[:7]}..{last}"


def _verdict(finding: Finding) -> str:
    if len(finding.commits) == 1:
        return f"First bad commit: {finding.commits[0].commit} {finding.commits[0].subject}"
    if finding.is_spread:
        return f"No one commit is to blame: the loss is spread over {_name(finding)}"
    names = some([each.commit[:7] for each in finding.commits], _MOST_NAMED)
    return f"The first bad commit is one of {names}; only the last of those could be measured"
