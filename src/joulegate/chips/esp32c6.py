"""The ESP32-C6: RV32IMAC. Currents are from its datasheet; those at 120 MHz are interpolated."""

from joulegate.chips.accelerators import Capabilities, Drivers, Engines
from joulegate.chips.chip import Chip, Currents, Ram
from joulegate.chips.flash_cache import Cache
from joulegate.chips.memory import MemoryMap
from joulegate.chips.pipeline import Pipeline

CHIP = Chip(
    target="esp32c6",
    title="ESP32-C6",
    cores=1,
    instruction_set="RV32",
    has_fpu=False,
    # `total` leaves out what the ROM keeps, by bootloader.ld. `system` includes 106,224 B of code.
    ram=Ram(total=0x7E610, linkable=0x6E610, system=141_572),
    memory=MemoryMap(
        ram=(range(0x4080_0000, 0x4088_0000), range(0x5000_0000, 0x5000_4000)),
        peripherals=(range(0x2000_0000, 0x2001_0000), range(0x6000_0000, 0x6010_0000)),
        rom=(range(0x4000_0000, 0x4005_0000),),
    ),
    # Unconfirmed: ESP-IDF's esp32c6/rom/cache.h repeats the C3's figures.
    flash_caches=(
        Cache((range(0x4200_0000, 0x4300_0000),), size_bytes=32 * 1024, ways=4, line_bytes=32),
    ),
    currents=Currents(receive=78, transmit=280, cpu={80: (14, 19), 120: (15.5, 23), 160: (17, 27)}),
    accelerators=("MPI", "AES", "SHA", "ECC"),
    capabilities=Capabilities(rsa_bits=3072),
    pipeline=Pipeline(
        # Measured in "Counting CPU cycles on ESP32-C3 and ESP32-C6 microcontrollers" (ctrlsrc.io).
        load_use=1,  # a load takes two, which is taken to be a stall
        taken=1,  # between 0 where it is predicted and 2 where it is not
        call=1,
        # Measured in github.com/nilhoel1/LLTA-Bench.
        multiply_high=1,
        divide=9,
    ),
    engines=Engines(
        # As on the C3.
        register_read=13.6,
        register_write=3.8,
        rsa_step=2,
        aes_block=54,
        sha_block=100,
        ecc_multiply=1_200_000,  # nine tenths of the time that ESP-IDF's tests allow
        ecc_verify=1000,  # an estimate
    ),
    # These two are matched to what a real image takes on the pipeline above.
    bundled_pipeline=Pipeline(
        load=0.5, store=0.5, multiply_high=1, divide=9, load_use=1, branch=1, taken=1.5, call=4
    ),
    drivers=Drivers(
        heap_call=350,
        rsa_call=1050,
        rsa_word=18,
        rsa_word_call=18,
        aes_call=3400,
        aes_block=0,
        ghash_block=1095,
        sha_call=800,
        sha_word=20,
        sha_dma=1500,
        ecc_call=3500,
    ),
    validated=False,
)
