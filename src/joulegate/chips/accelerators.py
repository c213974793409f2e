"""The model of a chip's accelerators: what they can do, and what that costs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Capabilities:
    """From ESP-IDF's soc/CHIP/include/soc/soc_caps.h."""

    rsa_bits: int
    """The longest operand of the RSA engine."""
    rsa_block_words: int = 1
    """It takes operands in multiples of this."""
    rsa_power: bool = True
    """ESP-IDF leaves a whole exponentiation to the engine, and does not loop on the CPU."""
    aes_192: bool = False
    sha_224: bool = True
    sha_512: bool = False
    """And SHA-384. Every chip has SHA-1 and SHA-256."""
    sha_resumes: bool = True
    """The engine can be given a saved state, so any number of digests can share it."""


@dataclass(frozen=True)
class Engines:
    """How long the CPU waits for the hardware, in cycles at the fastest clock.

    Both toolchains use it.
    """

    register_read: float
    """On top of the load."""
    register_write: float
    """On top of the store."""
    rsa_step: float
    """A Montgomery product of n words takes n² of these, and a plain one that long takes half."""
    aes_block: float
    sha_block: float
    """64 bytes of SHA-1, SHA-224 or SHA-256."""
    sha512_block: float = 0
    """128 bytes."""
    ecc_multiply: float = 0
    """A point of P-256 by a scalar. The time goes by the square of the curve's length."""
    ecc_verify: float = 0
    """Whether a point is on its curve."""


@dataclass(frozen=True)
class Drivers:
    """In cycles, the code of ESP-IDF that the bundled toolchain charges for and does not run."""

    heap_call: float
    """One `malloc` or `free`."""
    rsa_call: float
    """Locking the engine, clocking it, waiting for it to clear its memory, and the reverse."""
    rsa_word: float
    """Moving a word to or from it."""
    rsa_word_call: float
    """On top of that, where a word takes a function call."""
    aes_call: float
    """Locking the engine, clocking it, loading the key, setting up any DMA, and the reverse."""
    aes_block: float
    """Moving a block there and back, and chaining it."""
    ghash_block: float
    """ESP-IDF's own GHASH, which is software."""
    sha_call: float
    """Locking the engine, clocking it, loading its state, and the reverse."""
    sha_word: float
    """Moving a word of the message."""
    sha_dma: float = 0
    """Setting up DMA, for a message whose words would cost more. The ESP32 has none."""
    ecc_call: float = 0
    """As for RSA, with the operands moved."""
