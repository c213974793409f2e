"""The ESP32-S3: Xtensa LX7. Currents are from its datasheet, with one core busy."""

from joulegate.chips.accelerators import Capabilities, Drivers, Engines
from joulegate.chips.chip import Chip, Currents, Ram
from joulegate.chips.flash_cache import Cache
from joulegate.chips.memory import MemoryMap
from joulegate.chips.pipeline import Pipeline

CHIP = Chip(
    target="esp32s3",
    title="ESP32-S3",
    cores=2,
    instruction_set="Xtensa",
    has_fpu=True,
    # `total` leaves out what the ROM keeps, by bootloader.ld. `system` includes 69,888 B of code.
    # Both are with the default caches. The map is from a compiler for the ESP32's core.
    ram=Ram(total=0x6D710, linkable=0x53700, system=104_556),
    memory=MemoryMap(
        ram=(
            range(0x3FC8_8000, 0x3FD0_0000),
            range(0x4037_0000, 0x403E_0000),
            range(0x5000_0000, 0x5000_2000),
            range(0x600F_E000, 0x6010_0000),
        ),
        peripherals=(range(0x6000_0000, 0x600E_0000),),
        rom=(range(0x3FF0_0000, 0x3FF2_0000), range(0x4000_0000, 0x4006_0000)),
        word_only=(range(0x4037_0000, 0x403E_0000), range(0x4200_0000, 0x4400_0000)),
    ),
    # For code, and for constants (esp_system/port/soc/esp32s3/Kconfig.cache).
    flash_caches=(
        Cache((range(0x4200_0000, 0x4400_0000),), size_bytes=16 * 1024, ways=8, line_bytes=32),
        Cache((range(0x3C00_0000, 0x3E00_0000),), size_bytes=32 * 1024, ways=8, line_bytes=32),
    ),
    currents=Currents(
        receive=88, transmit=283, cpu={80: (22, 28.4), 160: (27.6, 39.9), 240: (32.9, 51.2)}
    ),
    accelerators=("MPI", "AES", "SHA"),
    capabilities=Capabilities(rsa_bits=4096, sha_512=True),
    # Five stages: XCHAL_DATA_PIPE_DELAY is 1 in ESP-IDF's core-isa.h. The rest follows the ESP32.
    pipeline=Pipeline(
        load_use=1,
        taken=2,
        multiply_use=1,
        multiply_high=0.548,  # fitted
        call=2.72,  # fitted
        divide=12,
        float_operation=1,
        window_spill=25,
    ),
    engines=Engines(
        register_read=20.4,  # fitted
        register_write=5.66,  # fitted
        rsa_step=3,  # two products of 64 words in 108 us (ESP32 forum, topic 23830)
        # With DMA, at nine tenths of the time that ESP-IDF's tests allow. Nothing is published.
        aes_block=80,
        sha_block=150,
        sha512_block=300,  # taken to be as fast for each byte
    ),
    bundled_pipeline=Pipeline(
        # Fitted. With `saltu`, a comparison costs next to nothing more.
        load=0.394,
        store=0.414,
        compare=0.181,
        multiply_high=1.04,
        load_use=1.03,
        branch=0.949,
        taken=2,
        call=3.88,
        shift_left=-1,  # as on the ESP32
        # Estimates.
        divide=12,
        float_operation=1,
        float_divide=60,
    ),
    drivers=Drivers(
        # Fitted.
        heap_call=315,
        rsa_call=2210,
        rsa_word=24.6,
        # Matched to what a real image takes.
        rsa_word_call=30,
        aes_call=5800,
        aes_block=0,
        ghash_block=960,  # 930 at -O2 (ESP-IDF pull request 14314)
        sha_call=2000,
        sha_word=20,
        sha_dma=1500,
    ),
    validated=True,
)
