"""The ESP32: Xtensa LX6. Currents are from its datasheet, v5.2, tables 4-2 and 5-4."""

from joulegate.chips.accelerators import Capabilities, Drivers, Engines
from joulegate.chips.chip import Chip, Currents, Ram
from joulegate.chips.flash_cache import Cache
from joulegate.chips.memory import MemoryMap
from joulegate.chips.pipeline import Pipeline

CHIP = Chip(
    target="esp32",
    title="ESP32",
    cores=2,
    instruction_set="Xtensa",
    has_fpu=True,
    ram=Ram(total=331_952, linkable=0x2C200, system=33_895),
    memory=MemoryMap(
        ram=(
            range(0x3FF8_0000, 0x3FF8_2000),
            range(0x3FFA_E000, 0x4000_0000),
            range(0x4008_0000, 0x400C_2000),
            range(0x5000_0000, 0x5000_2000),
        ),
        peripherals=(range(0x3FF0_0000, 0x3FF8_0000), range(0x6000_0000, 0x6004_0000)),
        rom=(range(0x3FF9_0000, 0x3FFA_0000), range(0x4000_0000, 0x4007_0000)),
        word_only=(range(0x4008_0000, 0x4040_0000),),
    ),
    # Each core has its own (datasheet, 4.1.5).
    flash_caches=(
        Cache(
            (range(0x3F40_0000, 0x3F80_0000), range(0x400D_0000, 0x4040_0000)),
            size_bytes=32 * 1024,
            ways=2,
            line_bytes=32,
        ),
    ),
    currents=Currents(receive=95, transmit=180, cpu={80: (20, 31), 160: (27, 44), 240: (30, 68)}),
    accelerators=("MPI", "AES", "SHA"),
    capabilities=Capabilities(
        rsa_bits=4096,
        rsa_block_words=16,
        rsa_power=False,
        aes_192=True,
        sha_224=False,
        sha_512=True,
        sha_resumes=False,
    ),
    # Seven stages: XCHAL_DATA_PIPE_DELAY is 2 in ESP-IDF's core-isa.h.
    pipeline=Pipeline(
        load_use=2,
        late_load_use=1,
        taken=3,  # one more than with five stages (ESP-IDF issue 85)
        multiply_use=1,  # GCC's xtensa.md
        multiply_high=0.71,  # fitted
        call=3.46,  # fitted
        divide=12,  # an estimate
        float_operation=1,  # an estimate
        window_spill=25,  # an estimate
    ),
    engines=Engines(
        register_read=9.04,  # fitted
        register_write=4.57,  # fitted
        rsa_step=1,  # 64 words in 19 us at 240 MHz (ESP32 forum, topic 23830)
        # These run while the driver does, and are done before it next reads their state. By the
        # technical reference manual AES takes 11 to 15 and SHA 60 to 100. In wolfSSL's
        # port/Espressif/README.md, AES is within 0.2% as fast with a key of 256 bits as of 128.
        aes_block=0,
        sha_block=0,
    ),
    bundled_pipeline=Pipeline(
        # Fitted.
        load=0.624,
        store=0.547,
        compare=2.66,
        multiply_high=2.07,
        load_use=1.17,
        branch=1.48,
        taken=3.1,
        call=6.07,
        shift_left=-1,  # GCC's xtensa.md has it within the instruction that takes its result
        # Estimates.
        divide=12,
        float_operation=1,
        float_divide=60,
    ),
    drivers=Drivers(
        # Fitted.
        heap_call=368,
        rsa_call=2540,
        rsa_word=27.2,
        rsa_word_call=47.2,
        aes_block=354,
        sha_word=70.8,
        # Matched to what a real image takes.
        aes_call=1200,
        ghash_block=1060,
        sha_call=2200,
    ),
    validated=True,
)
