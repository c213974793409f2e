"""The ESP32: Xtensa LX6. Currents are from its datasheet, v5.2, tables 4-2 and 5-4."""

from joulegate.chips.chip import Chip, Currents, Ram

CHIP = Chip(
    target="esp32",
    title="ESP32",
    cores=2,
    ram=Ram(total=331_952, linkable=0x2C200, system=33_895, per_call=32),
    currents=Currents(receive=95, transmit=180, cpu={80: (20, 31), 160: (27, 44), 240: (30, 68)}),
    accelerators=("MPI", "AES", "SHA"),
    modelled_accelerators=("MPI",),
)
