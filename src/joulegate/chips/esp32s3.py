"""The ESP32-S3: Xtensa LX7. Currents are from its datasheet, with one core busy."""

from joulegate.chips.chip import Chip, Currents, Ram

CHIP = Chip(
    target="esp32s3",
    title="ESP32-S3",
    cores=2,
    # `total` leaves out what the ROM keeps, by bootloader.ld. `system` includes 69,888 B of code.
    # Both are with the default caches. The map is from a compiler for the ESP32's core.
    ram=Ram(total=0x6D710, linkable=0x53700, system=104_556, per_call=32),
    currents=Currents(
        receive=88, transmit=283, cpu={80: (22, 28.4), 160: (27.6, 39.9), 240: (32.9, 51.2)}
    ),
    accelerators=("MPI", "AES", "SHA"),
)
