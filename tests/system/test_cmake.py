"""What Joulegate reads from a CMakeLists.txt, beside what CMake makes of it."""

import random
import subprocess

from joulegate.options.cmake import Variables

NAMES = ["IDF_TARGET", "SDKCONFIG", "BOARD"]
VALUES = ["a", '"b c"', "d e", '"f;g"', '"h#(i"', "${BOARD}/j", "", 'k CACHE STRING ""']


def statements(chance, depth=0):
    for _ in range(chance.randint(1, 4)):
        name, value = chance.choice(NAMES), chance.choice(VALUES)
        if depth < 2 and chance.random() < 0.2:
            block, head = chance.choice(
                [("if", "NOT (X OR Y)"), ("if", "X"), ("foreach", "i 1"), ("macro", "unused")]
            )
            yield from (f"{block}({head})", *statements(chance, depth + 1), f"end{block}()")
        else:
            yield chance.choice(
                [
                    *[f"set({name} {value})", f"  SET ( {name} # )\n {value}\n)"] * 3,
                    f"# set({name} z)",
                    f"#[=[\nset({name} z)\n]=]",
                    f"list(APPEND {name} y)",
                    f"unset({name})",
                ]
            )


def test_a_value_that_is_certain_is_cmakes(tmp_path):
    chance, certain = random.Random(1), 0
    lists = tmp_path / "CMakeLists.txt"
    for _ in range(150):
        shown = (f'message("${{{name}}}")' for name in NAMES)
        lists.write_text(
            "\n".join(["cmake_minimum_required(VERSION 3.16)", *statements(chance), *shown])
        )
        said = subprocess.run(["cmake", "-P", lists], capture_output=True, text=True, check=True)
        variables = Variables(lists)
        for name, value in zip(NAMES, said.stderr.splitlines(), strict=True):
            if variables[name].is_certain:
                assert (variables[name].value or "") == value, lists.read_text()
                certain += bool(value)
    assert certain > 50
