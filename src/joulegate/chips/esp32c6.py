"""The ESP32-C6: RV32IMAC. Currents are from its datasheet; those at 120 MHz are interpolated."""

from joulegate.chips.chip import Chip, Currents, Ram

CHIP = Chip(
    target="esp32c6",
    title="ESP32-C6",
    cores=1,
    # `total` leaves out what the ROM keeps, by bootloader.ld. `system` includes 106,224 B of code.
    ram=Ram(total=0x7E610, linkable=0x6E610, system=141_572, per_call=16),
    currents=Currents(receive=78, transmit=280, cpu={80: (14, 19), 120: (15.5, 23), 160: (17, 27)}),
    accelerators=("MPI", "AES", "SHA", "ECC"),
)
