"""Puts 64-bit products and sums back together, where a compiler has split them into words.

Big-number code is little else. Its carries are a long chain of comparisons, which the host would
wait on, and as one 64-bit sum they are three times as quick. Every register still gets its value;
the host's compiler then drops those that nothing reads.
"""

from dataclasses import dataclass

from joulegate.emulator.expressions import Register, Value, apply, do
from joulegate.emulator.instruction import Access, Arithmetic, Instruction

_32 = Value("(i64.const 32)")


@dataclass(eq=False)
class _Word:
    """What a register holds. One with none of these is just itself."""

    low_of: int | None = None
    """A wide number, by that of its local variable."""
    sum_of: tuple["_Word", ...] = ()
    """The two words that were added to make that, the low one first."""
    high_of: int | None = None
    carries: tuple[tuple[int, int], ...] = ()
    """It is the upper word of `high_of`, if any, plus the carry from each number into the next."""


class Carries:
    """For one block. Give it every instruction in turn."""

    def __init__(self) -> None:
        self.wide_count = 0
        """How many local variables it needs."""
        self._words: dict[int, _Word] = {}
        self._products: dict[frozenset[_Word], int] = {}
        self._carried: dict[int, tuple[int, Value]] = {}
        """The two terms of each wide number that is another plus the upper word of a third."""
        self._text = ""

    def text_of(self, instruction: Instruction) -> str | None:
        """A quicker form of its effect, if there is one."""
        access = instruction.access
        if access and isinstance(access.value, Register) and not instruction.effect.text:
            return self._store(access, access.value)
        self._text = ""
        step, writes = instruction.arithmetic, instruction.whole.writes
        word = self._follow(step) if step else None
        if instruction.sets and (source := instruction.sets[1]).base and not source.offset:
            word = self._word(source.base)
        self._words = {bit: each for bit, each in self._words.items() if not bit & writes}
        if not word:
            return None
        self._words[writes] = word
        if not (step and (wide := _exactly(word))):
            return None
        return self._text + step.result.set(apply("i32.wrap_i64", wide)).text

    def _store(self, access: Access, register: Register) -> str | None:
        """Straight from a wide number. Cranelift would work out its lower half all over again."""
        wide = self._word(register).low_of
        if wide is None or access.size != 4:
            return None
        base, offset = access.operands
        return do(f"i64.store32 offset={offset}", base, _wide(wide)).text

    def _follow(self, step: Arithmetic) -> _Word | None:
        left, right = self._word(step.left), self._word(step.right)
        if step.step == "add":
            return self._add(step, left, right)
        if step.step == "lt_u":  # a sum is less than one of its terms just when it has carried
            if left.low_of is None or right not in left.sum_of:
                return None
            before = left.sum_of[0].low_of
            assert before is not None
            return _Word(carries=((before, left.low_of),))
        if (factors := frozenset((left, right))) not in self._products:
            product = apply("i64.mul", self._widened(step.left), self._widened(step.right))
            self._products[factors] = self._new_wide(product)
        wide = self._products[factors]
        return _Word(low_of=wide) if step.step == "mul" else _Word(high_of=wide)

    def _add(self, step: Arithmetic, left: _Word, right: _Word) -> _Word | None:
        for low, other, register in ((left, right, step.right), (right, left, step.left)):
            if low.low_of is not None:
                total = self._sum(low.low_of, self._widened(register), other.high_of is not None)
                return _Word(low_of=total, sum_of=(low, other))
        highs = [each.high_of for each in (left, right) if each.high_of is not None]
        if len(highs) > 1 or not all(e.carries or e.high_of is not None for e in (left, right)):
            return None
        high, carries = next(iter(highs), None), [*left.carries, *right.carries]
        while into := next((each for each in carries if each[0] == high), None):
            carries.remove(into)
            high = into[1]
        return _Word(high_of=high, carries=tuple(carries))

    def _sum(self, wide: int, term: Value, is_carry: bool) -> int:
        """The carry from the product before comes late, so it is added last."""
        if not is_carry and wide in self._carried:
            early, carry = self._carried[wide]
            return self._new_wide(apply("i64.add", apply("i64.add", _wide(early), term), carry))
        total = self._new_wide(apply("i64.add", _wide(wide), term))
        if is_carry and not term.reads:  # so it stays as it is
            self._carried[total] = wide, term
        return total

    def _word(self, register: Register) -> _Word:
        return self._words.setdefault(register.reads, _Word())

    def _widened(self, register: Register) -> Value:
        word = self._word(register)
        is_high = word.high_of is not None and _exactly(word)
        return is_high or apply("i64.extend_i32_u", register)

    def _new_wide(self, value: Value) -> int:
        self._text += f"(local.set $wide{self.wide_count} {value.text})"
        self.wide_count += 1
        return self.wide_count - 1


def _wide(number: int) -> Value:
    return Value(f"(local.get $wide{number})")


def _exactly(word: _Word) -> Value | None:
    """A wide number whose lower half it is."""
    if word.low_of is not None:
        return _wide(word.low_of)
    if word.high_of is not None and not word.carries:
        return apply("i64.shr_u", _wide(word.high_of), _32)
    return None
