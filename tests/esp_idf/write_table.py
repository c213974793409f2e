"""Writes table.txt from each bundled release: `python -m tests.esp_idf.write_table ESP_IDF...`."""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from esp_kconfiglib import core as kconfiglib

from joulegate.chips import CHIPS
from joulegate.options import kconfig, table
from joulegate.options.bearing import is_tracked
from joulegate.options.release import release_in

HEADER = (
    "# Written by `python -m tests.esp_idf.write_table`. table.py gives the format.\n"
    "# The facts are those of Espressif's ESP-IDF (Apache-2.0), at the releases that each row "
    "names.\n"
)


def needed(config):
    """The tracked symbols, and every symbol and choice that their values can depend on."""
    unread = [each for each in config.unique_defined_syms if is_tracked(f"CONFIG_{each.name}")]
    found = set(unread)
    while unread:
        item = unread.pop()
        expressions = [node.prompt[1] for node in item.nodes if node.prompt] + [item.direct_dep]
        expressions += [part for default in item.defaults for part in default]
        if isinstance(item, kconfiglib.Choice):
            expressions += item.syms
        else:
            expressions += [item.rev_dep, item.weak_rev_dep, item.choice or item]
            expressions += [part for bounds in item.ranges for part in bounds]
        new = {each for e in expressions for each in kconfiglib.expr_items(e) if each.nodes} - found
        found |= new
        unread += new
    return found


def entry(node, kept):
    """One definition, without its wording or its place in the menus."""
    item = node.item

    def name_of(each):
        if not isinstance(each, kconfiglib.Choice):
            return kconfiglib.standard_sc_expr_str(each)
        return "y" if getattr(item, "choice", None) is each else f"({text(each.direct_dep)})"

    def text(expression):
        return kconfiglib.expr_str(expression, name_of)

    def when(condition):
        return "" if text(condition) == "y" else f" if {text(condition)}"

    is_choice = isinstance(item, kconfiglib.Choice)
    kind = "prompt" if is_choice else kconfiglib.TYPE_TO_STR[item.orig_type]
    lines = [f"choice {item.name or ''}".strip() if is_choice else f"config {item.name}"]
    if node.prompt or not is_choice:
        lines.append(f'{kind} "-"{when(node.orig_prompt[1])}' if node.prompt else kind)
    if text(node.dep) != "y":
        lines.append(f"depends on {text(node.dep)}")
    lines += [f"default {text(value)}{when(c)}" for value, c in node.orig_defaults]
    lines += [f"range {text(low)} {text(high)}{when(c)}" for low, high, c in node.orig_ranges]
    for verb, targets in (("select", node.orig_selects), ("imply", node.orig_implies)):
        lines += [f"{verb} {other.name}{when(c)}" for other, c in targets if other in kept]
    return "; ".join(lines)


def facts_of(config):
    kept = needed(config)
    for item in [*config.unique_defined_syms, *config.unique_choices]:
        if item not in kept or getattr(item, "choice", None):
            continue
        parts = [entry(node, kept) for node in item.nodes]
        if isinstance(item, kconfiglib.Choice):
            members = [entry(node, kept) for each in item.syms for node in each.nodes]
            parts = [f"{part}; endchoice" for part in parts[:-1]] + parts[-1:]
            parts += [*dict.fromkeys(members), "endchoice"]
        yield item.name or item.syms[0].name, "; ".join(parts)
    renames = config.deprecated_options
    for old, new in renames.r_dic.items():
        if config.syms.get(new) in kept:
            yield f"~{old}", f"CONFIG_{old} {'!' * renames.is_inversion(old)}CONFIG_{new}"


def main(folders):
    releases = {release_in(folder): folder for folder in folders}
    if sorted(releases) != sorted(table.RELEASES):
        sys.exit(f"Give an ESP-IDF folder for each of {', '.join(table.RELEASES)}")
    chips_of = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        for release in table.RELEASES:
            for target in CHIPS:
                config = kconfig.load(release, target, releases[release], [], Path(scratch))
                for fact in facts_of(config):
                    chips_of[fact][release].append(target)

    def listed(some, every):
        return "*" if len(some) == len(every) else " ".join(some)

    rows = []
    for (_, fact), by_release in sorted(chips_of.items()):
        alike = defaultdict(list)
        for release, targets in by_release.items():
            alike[listed(targets, CHIPS)].append(release)
        rows += [f"{listed(some, releases)}|{chips}|{fact}\n" for chips, some in alike.items()]
    table.TABLE.write_text(HEADER + "".join(rows))


if __name__ == "__main__":
    main([Path(folder).absolute() for folder in sys.argv[1:]])
