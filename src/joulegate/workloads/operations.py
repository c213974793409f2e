"""The built-in primitives: fresh inputs for each, and a check of its result by another library."""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count, repeat
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from joulegate.config.keys import Identity
from joulegate.device.forgeries import flipped
from joulegate.errors import Crash
from joulegate.workloads.job_probe import Check, Job, Trial

_DIGEST_BYTES, _IV_BYTES, _TAG_BYTES = 32, 12, 16
_SIGNED_BYTES = 24
"""Of a digest, on the smallest curve."""
_SEED = b"joulegate"


def _scheme(identity: Identity) -> tuple[Any, ...]:
    digest = utils.Prehashed(hashes.SHA256())
    return (ec.ECDSA(digest),) if identity.curve else (padding.PKCS1v15(), digest)


def _sign(identity: Identity) -> Job:
    def trial(digest: bytes) -> Trial:
        def holds(signature: bytes) -> bool:
            try:
                identity.key.public_key().verify(signature, digest, *_scheme(identity))
            except InvalidSignature:
                return False
            return True

        return Trial(digest, holds)

    return Job("sign", (trial(os.urandom(_DIGEST_BYTES)) for _ in count()), identity)


def _verify(identity: Identity, workload: str = "verify", payload: bytes = b"") -> Job:
    def signed() -> tuple[bytes, bytes]:
        digest = os.urandom(_DIGEST_BYTES)
        return digest, identity.key.sign(digest, *_scheme(identity))

    trials = (Trial(b"".join(signed()), b"\1".__eq__) for _ in count())
    checks = [Check(what, workload, data) for what, data in _bad_signatures(identity, *signed())]
    return Job(workload, trials, identity, payload, checks)


def _verify_cold(identity: Identity) -> Job:
    public = identity.key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return _verify(identity, "verify_cold", public)


def _bad_signatures(
    identity: Identity, digest: bytes, signature: bytes
) -> Iterator[tuple[str, bytes]]:
    for at in (0, _SIGNED_BYTES - 1):
        yield (
            f"the signature of a digest that differs in byte {at}",
            flipped(digest, at) + signature,
        )
    yield "a damaged signature", digest + flipped(signature, -1)
    if isinstance(identity.key, rsa.RSAPrivateKey):
        numbers = identity.key.private_numbers()
        modulus, size = numbers.public_numbers.n, len(signature)
        block = pow(int.from_bytes(signature), numbers.public_numbers.e, modulus).to_bytes(size)
        forged = pow(int.from_bytes(flipped(block, size // 4)), numbers.d, modulus)
        yield "a signature with wrong padding", digest + forged.to_bytes(size)
    else:
        yield "a signature of zeros", digest + utils.encode_dss_signature(0, 0)


def _generate_rsa_key(identity: Identity) -> Job:
    assert isinstance(identity.key, rsa.RSAPrivateKey)
    bits = identity.key.key_size

    @cache
    def are_primes(output: bytes) -> bool:
        p, q = (int.from_bytes(half) for half in (output[: bits // 16], output[bits // 16 :]))
        is_whole = p != q and (p * q).bit_length() == bits
        return is_whole and all(pow(3, prime - 1, prime) == 1 for prime in (p, q))

    return Job("generate_key", repeat(Trial(_SEED, are_primes)), identity, luck="generated key")


def _generate_ec_key(identity: Identity) -> Job:
    assert isinstance(identity.key, ec.EllipticCurvePrivateKey)
    curve = identity.key.curve

    def is_a_pair(output: bytes) -> bool:
        size = (curve.key_size + 7) // 8
        try:
            return (
                _point(ec.derive_private_key(int.from_bytes(output[:size]), curve)) == output[size:]
            )
        except ValueError:
            return False

    return Job("generate_key", repeat(Trial(_SEED, is_a_pair)), identity)


def _point(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def _ecdh(identity: Identity) -> Job:
    assert isinstance(identity.key, ec.EllipticCurvePrivateKey)
    curve = identity.key.curve

    points_seen: set[bytes] = set()  # a key pair that is used again would be much faster

    def trial(ours: ec.EllipticCurvePrivateKey) -> Trial:
        point = _point(ours)

        def agrees(output: bytes) -> bool:
            theirs, secret = output[1 : 1 + len(point)], output[1 + len(point) :]
            try:
                peer = ec.EllipticCurvePublicKey.from_encoded_point(curve, theirs)
            except ValueError:
                return False
            if theirs in points_seen:
                raise Crash("the device used an ephemeral key twice")
            points_seen.add(theirs)
            return ours.exchange(ec.ECDH(), peer) == secret

        return Trial(bytes([len(point)]) + point, agrees)

    trials = (trial(ec.generate_private_key(curve)) for _ in count())
    off_curve = Check("a point that is not on the curve", "ecdh", flipped(next(trials).input, -1))
    return Job("ecdh", trials, identity, checks=[off_curve])


def _aes_gcm(bits: int) -> Callable[[bytes], Job]:
    def trial(payload: bytes) -> Trial:
        iv, key = os.urandom(_IV_BYTES), os.urandom(bits // 8)
        return Trial(iv + key, AESGCM(key).encrypt(iv, payload, None)[-_TAG_BYTES:].__eq__)

    def job(payload: bytes) -> Job:
        iv, key = os.urandom(_IV_BYTES), os.urandom(bits // 8)
        # The cipher is its own inverse, so this is the tag of the payload taken as ciphertext.
        plaintext = AESGCM(key).encrypt(iv, payload, None)[:-_TAG_BYTES]
        tag = AESGCM(key).encrypt(iv, plaintext, None)[-_TAG_BYTES:]
        checks = [
            Check(what, "aes_gcm_decrypt", given + iv + key, good=given == tag)
            for what, given in (
                ("a good tag", tag),
                ("a tag with a wrong first byte", flipped(tag, 0)),
                ("a tag with a wrong last byte", flipped(tag, -1)),
            )
        ]
        return Job("aes_gcm", map(trial, repeat(payload)), payload=payload, checks=checks)

    return job


def _hash(name: str) -> Callable[[bytes], Job]:
    def job(payload: bytes) -> Job:
        trial = Trial(b"", hashlib.new(name, payload).digest().__eq__)
        return Job(name, repeat(trial), payload=payload)

    return job


ON_CURVES: dict[str, Callable[[Identity], Job]] = {
    "ecdsa_sign": _sign,
    "ecdsa_verify": _verify,
    "ecdh": _ecdh,
    "ec_keygen": _generate_ec_key,
}
ON_RSA: dict[str, Callable[[Identity], Job]] = {
    "rsa_sign": _sign,
    "rsa_verify": _verify,
    "rsa_verify_cold": _verify_cold,
    "rsa_keygen": _generate_rsa_key,
}
ON_DATA = {
    "aes128_gcm": _aes_gcm(128),
    "aes256_gcm": _aes_gcm(256),
    "sha256": _hash("sha256"),
    "sha384": _hash("sha384"),
}


def keyed_operations(identity: Identity) -> dict[str, Callable[[Identity], Job]]:
    return ON_CURVES if identity.curve else ON_RSA
