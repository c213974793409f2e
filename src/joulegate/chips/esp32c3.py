"""The ESP32-C3: RV32IMC. Currents are from its datasheet."""

from joulegate.chips.accelerators import Capabilities, Drivers, Engines
from joulegate.chips.chip import Chip, Currents, Ram
from joulegate.chips.flash_cache import Cache
from joulegate.chips.memory import MemoryMap
from joulegate.chips.pipeline import Pipeline

CHIP = Chip(
    target="esp32c3",
    title="ESP32-C3",
    cores=1,
    instruction_set="RV32",
    has_fpu=False,
    # `total` leaves out what the ROM keeps, by bootloader.ld. `system` includes 78,336 B of code.
    ram=Ram(total=0x5E710, linkable=0x4E710, system=107_612),
    memory=MemoryMap(
        ram=(
            range(0x3FC8_0000, 0x3FCE_0000),
            range(0x4037_C000, 0x403E_0000),
            range(0x5000_0000, 0x5000_2000),
        ),
        peripherals=(range(0x6000_0000, 0x6010_0000),),
        rom=(range(0x3FF0_0000, 0x3FF2_0000), range(0x4000_0000, 0x4006_0000)),
    ),
    # From ESP-IDF's esp32c3/rom/cache.h.
    flash_caches=(
        Cache(
            (range(0x3C00_0000, 0x3C80_0000), range(0x4200_0000, 0x4280_0000)),
            size_bytes=16 * 1024,
            ways=8,
            line_bytes=32,
        ),
    ),
    currents=Currents(receive=84, transmit=276, cpu={80: (13, 17), 160: (16, 23)}),
    accelerators=("MPI", "AES", "SHA"),
    capabilities=Capabilities(rsa_bits=3072),
    pipeline=Pipeline(
        # Measured in "Counting CPU cycles on ESP32-C3 and ESP32-C6 microcontrollers" (ctrlsrc.io).
        load_use=1,  # a load takes two, which is taken to be a stall
        taken=2,
        call=1,
        # As on the C6.
        multiply_high=1,
        divide=9,
    ),
    # The S3's engines and bus, at this chip's clock.
    engines=Engines(
        register_read=13.6, register_write=3.8, rsa_step=2, aes_block=54, sha_block=100
    ),
    # These two are matched to what a real image takes on the pipeline above.
    bundled_pipeline=Pipeline(
        load=0.5, store=0.5, multiply_high=1, divide=9, load_use=1, branch=1, taken=3, call=5
    ),
    drivers=Drivers(
        heap_call=500,
        rsa_call=1300,
        rsa_word=20,
        rsa_word_call=20,
        aes_call=4300,
        aes_block=0,
        ghash_block=1125,
        sha_call=1100,
        sha_word=20,
        sha_dma=1500,
    ),
    validated=False,
)
