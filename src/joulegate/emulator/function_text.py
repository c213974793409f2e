"""One function of the firmware as one of WebAssembly.

Counting is nearly free. What each block costs is known now, so a sum is carried along the edges
here, and code adds to the count only where two ways with different sums meet.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from joulegate.chips.flash_cache import Cache
from joulegate.emulator import bookkeeping, skips
from joulegate.emulator.carries import Carries
from joulegate.emulator.expressions import Register, Value, apply, choose, do, lies_in
from joulegate.emulator.flash_text import FlashText
from joulegate.emulator.flow import Block, Call, Edge, Function
from joulegate.emulator.instruction import Access, Flow, Instruction, Kind
from joulegate.emulator.linkage import Linkage
from joulegate.emulator.pricing import Cost
from joulegate.emulator.saves import without_saves
from joulegate.emulator.signatures import positions
from joulegate.emulator.stops import Stop
from joulegate.emulator.structure import Cycle, arrange

_STOPS = {Flow.CRASH: Stop.TRAP_INSTRUCTION, Flow.CALL: Stop.RETURN_FROM_NOWHERE}


class FunctionText:
    def __init__(self, function: Function, linkage: Linkage, caches: Sequence[Cache] = ()) -> None:
        """With `caches` it also tells their model of all that it reads, which is slow."""
        self._flash = FlashText(caches, linkage.index[function.start]) if caches else None
        self._function = function
        self._linkage = linkage
        self._stack = function.instruction_set.stack_pointer
        self._is_watched = function.start in linkage.watched
        self._may_read_rom = linkage.reach.may_read_rom(function)
        self._has_window = any(each.opens_window for each in self._first_block.instructions)
        self._skips = {
            at: skipped
            for at, block in function.blocks.items()
            if (skipped := skips.skipped_by(block, function))
        }
        self._parts: list[str] = []
        self._pending = {function.start: Cost()}
        """For each block, what has run on the way to it and is not yet in `cost`."""
        self._slots: dict[int | None, int] = {}
        self._jumps: dict[int, tuple[str, str]] = {}
        """For each block, what must be done to reach it from here, and the label to branch to."""
        self._called_with = self._wide_count = 0

    def __str__(self) -> str:
        function, linkage = self._function, self._linkage
        graph = {
            at: [edge.target for edge in each.edges[: 1 if at in self._skips else None]]
            for at, each in function.blocks.items()
        }
        self._write_level(arrange(graph, [function.start]), [function.start])

        instruction_set, signature = function.instruction_set, linkage.signatures[function.start]
        taken = [self._stack, *_chosen(instruction_set.arguments, signature.takes)]
        used = linkage.signatures.registers_used(function) | self._called_with
        others = [each for each in instruction_set.registers if each.reads & used]
        others += _chosen(instruction_set.arguments, signature.gives)
        fixed = [
            register.set(linkage.program.address(name) or 0).text
            for name, register in instruction_set.fixed_registers.items()
            if register.reads & used
        ]
        index = linkage.index[function.start]
        return " ".join(
            [
                f"(func $f{index} (param $slot i32)",
                *(f"(param ${each.name} i32)" for each in taken),
                f"(result{' i32' * signature.gives.bit_count()}) {bookkeeping.LOCALS}",
                *(
                    f"(local ${each.name} i32)"
                    for each in dict.fromkeys(others)
                    if each not in taken
                ),
                *(f"(local $wide{number} i64)" for number in range(self._wide_count)),
                bookkeeping.find_path(index, len(self._slots), self._stack),
                *fixed,
                *self._parts,
                "unreachable)\n",
            ]
        )

    @property
    def _first_block(self) -> Block:
        return self._function.blocks[self._function.start]

    def _write_level(self, items: Sequence[int | Cycle], entries: Sequence[int]) -> None:
        """Each item follows the end of a WebAssembly block, which a branch leaves to reach it."""
        ways_in: dict[int, tuple[str, str]] = {}
        for item in reversed(items):
            heads = _heads(item)
            self._parts.append(f"block $to{heads[0]}")
            ways_in |= _ways_into(heads, f"$to{heads[0]}")
        if len(entries) > 1:
            labels = " ".join(ways_in[each][1] for each in entries)
            self._parts.append(f"(br_table {labels} (local.get $label))")
        else:
            self._parts.append(ways_in[entries[0]][0])
        self._jumps = ways_in | self._jumps  # an edge to a head of this cycle goes round it
        for item in items:
            self._parts.append("end")
            if isinstance(item, Cycle):
                outside = self._jumps
                self._jumps = outside | _ways_into(item.heads, f"$round{item.heads[0]}")
                self._parts.append(
                    f"loop $round{item.heads[0]} {bookkeeping.poll(len(self._parts))}"
                )
                self._write_level(item.body, item.heads)
                self._parts.append("end")
                self._jumps = outside
            else:
                self._write_block(item)

    def _write_block(self, start: int) -> None:
        block, linkage, parts = self._function.blocks[start], self._linkage, self._parts
        pending = self._pending.setdefault(start, Cost())
        if block.reads_the_counter:
            parts.append(bookkeeping.book(pending, goes_on=True))
            pending = Cost()
        if self._flash and block.instructions:
            parts.append(self._flash.of_bytes(start, block.last_address + 1))
        parts += self._texts(without_saves(self._function, start))
        pending = pending.plus(linkage.prices.of_block(block.instructions))
        if block.call:
            if linkage.leads_to_the_clock(block.call, self._function):
                parts.append(bookkeeping.book(pending, goes_on=True))
                pending = Cost()
            if (block.call.target or 0) <= self._function.start:  # as one of each recursion is
                parts.append(bookkeeping.poll(len(parts)))
            parts.append(self._call(block.call, block))
        if skipped := self._skips.get(start):
            parts.append(self._skip(block.edges[0], skipped, pending))
        elif block.edges:
            parts += (self._edge(edge, pending) for edge in block.edges)
        elif block.ending is Flow.RETURN:
            parts.append(self._return(pending))
        else:
            reason = _STOPS.get(block.ending, Stop.UNKNOWN_INSTRUCTION)
            parts.append(bookkeeping.stop(reason, block.last_address))

    def _texts(self, instructions: list[Instruction]) -> Iterator[str]:
        stack = self._stack
        multiplies = any(each.kind is Kind.MULTIPLY_HIGH for each in instructions)
        carries = Carries() if multiplies else None
        for each in map(self._led_out_of_rom, instructions) if self._may_read_rom else instructions:
            access, quicker = each.access, carries and carries.text_of(each)
            if self._flash and not (access and access.base is stack):
                yield self._flash.of_load(each)
            if each.divisor and self._linkage.zero_divisor_traps:
                yield do("drop", apply("i32.div_u", 1, each.divisor)).text
            if self._is_watched and access and access.size == 4 and access.base is not stack:
                yield self._watched(access) + each.effect.text
            else:
                yield quicker or each.whole.text
            if each.whole.writes & stack.reads:
                if each.opens_window:
                    yield bookkeeping.open_window(self._linkage.prices.window_spill)
                if not (each.sets and each.sets[1].base is stack and each.sets[1].offset >= 0):
                    yield bookkeeping.check_stack(stack)
        self._wide_count = max(self._wide_count, carries.wide_count if carries else 0)

    def _led_out_of_rom(self, instruction: Instruction) -> Instruction:
        """A load from a constant in ROM reads the port's."""
        load = instruction.access
        if not load or not load.register or load.base is self._stack:
            return instruction
        address = load.address
        for place, copy in self._linkage.program.rom_constants.items():
            moved = load.address + (copy - place.start)
            address = choose(lies_in(load.address, [place]), moved, address)
        return replace(instruction, access=replace(load, base=address, offset=0))

    def _watched(self, access: Access) -> str:
        address = access.address
        test = lies_in(address, self._linkage.peripherals)
        if access.value:
            effect = do("call $write_register", address, access.value)
        else:
            assert access.register
            effect = access.register.set(apply("call $read_register", address))
        at_register = bookkeeping.MARK_RUNNING + effect.text
        return f"(if {test.text} (then {at_register}) (else {access.effect.text}))"

    def _edge(self, edge: Edge, pending: Cost) -> str:
        if edge.is_taken:
            pending = pending.plus(self._linkage.prices.taken)
        difference = pending.plus(self._pending.setdefault(edge.target, pending), -1)
        first, label = self._jumps[edge.target]
        first += edge.step.text + bookkeeping.add_cost(difference)
        if not edge.condition:
            return f"{first} (br {label})\n"
        if not first:
            return f"(br_if {label} {edge.condition.text})\n"
        return f"(if {edge.condition.text} (then {first} (br {label})))\n"

    def _skip(self, edge: Edge, skipped: Block, pending: Cost) -> str:
        assert edge.condition
        prices, is_taken = self._linkage.prices, "(local.get $label)"
        cost = prices.of_block(skipped.instructions)
        parts = [f"(local.set $label {edge.condition.text})"]
        parts += (skips.unless(is_taken, each) for each in skipped.instructions)
        parts.append(bookkeeping.add_cost_if(is_taken, prices.taken.plus(cost, -1)))
        return " ".join([*parts, self._edge(Edge(edge.target), pending.plus(cost))])

    def _return(self, pending: Cost) -> str:
        function, spill = self._function, self._linkage.prices.window_spill
        gives = self._linkage.signatures[function.start].gives
        results = " ".join(each.text for each in _chosen(function.instruction_set.arguments, gives))
        window = bookkeeping.close_window(spill) if self._has_window else ""
        return f"{window} {bookkeeping.book(pending)} (return {results})\n"

    def _call(self, call: Call, block: Block) -> str:
        linkage, registers = self._linkage, call.arguments
        signature = linkage.signatures.of_call(call, self._function)
        given = [registers[at] if at < len(registers) else 0 for at in positions(signature.takes)]
        results = positions(signature.gives)
        if call.pointer:
            assert call.pointer.base
            pointer = call.pointer.base + call.pointer.offset
            text = linkage.call_by_pointer(self._slot(None), pointer, [self._stack, *given])
            results = list(range(linkage.result_count))
        else:
            assert call.target is not None
            callee = linkage.reach.resolve(call.target, self._function.start)
            if callee in linkage.index:
                name = f"call $f{linkage.index[callee]}"
                text = do(name, self._slot(callee), self._stack, *given).text
            elif callee in linkage.imported:
                name = f"call ${linkage.program.name(callee)}"
                text = bookkeeping.MARK_RUNNING + do(name, *given).text
            else:
                return bookkeeping.stop(Stop.NO_SUCH_FUNCTION, callee)
        kept = signature.gives & (1 << len(registers)) - 1
        for at in reversed(results):
            text += f"(local.set ${registers[at].name})" if kept >> at & 1 else "(drop)"
        # Whatever is left in these is not meant. A constant keeps no register of the host's busy.
        spoilt = (
            signature.overwrites & ~kept & linkage.signatures.needed_after(block, self._function)
        )
        touched = signature.takes | kept | spoilt
        self._called_with |= sum(each.reads for each in _chosen(registers, touched))
        return text + "".join(each.set(0).text for each in _chosen(registers, spoilt)) + "\n"

    def _slot(self, callee: int | None) -> Value:
        return bookkeeping.slot(self._slots.setdefault(callee, len(self._slots)))


def _chosen(registers: Sequence[Register], arguments: int) -> list[Register]:
    return [registers[at] for at in positions(arguments) if at < len(registers)]


def _heads(item: int | Cycle) -> list[int]:
    return item.heads if isinstance(item, Cycle) else [item]


def _ways_into(heads: list[int], label: str) -> dict[int, tuple[str, str]]:
    """A cycle with several heads is told which is meant."""
    if len(heads) == 1:
        return {heads[0]: ("", label)}
    return {at: (f"(local.set $label (i32.const {n}))", label) for n, at in enumerate(heads)}
