"""The ESP32-C3: RV32IMC. Currents are from its datasheet."""

from joulegate.chips.chip import Chip, Currents, Ram

CHIP = Chip(
    target="esp32c3",
    title="ESP32-C3",
    cores=1,
    # `total` leaves out what the ROM keeps, by bootloader.ld. `system` includes 78,336 B of code.
    ram=Ram(total=0x5E710, linkable=0x4E710, system=107_612, per_call=16),
    currents=Currents(receive=84, transmit=276, cpu={80: (13, 17), 160: (16, 23)}),
    accelerators=("MPI", "AES", "SHA"),
)
