"""The built-in primitives: fresh inputs for each, and a check of its result by another library."""

import hashlib
import os
from collections.abc import Callable, Iterator
from itertools import count, repeat
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from joulegate.config.keys import Identity
from joulegate.suite.jobs import Job, Trial

_DIGEST_BYTES, _IV_BYTES, _TAG_BYTES = 32, 12, 16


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


def _verify(identity: Identity) -> Job:
    def trials() -> Iterator[Trial]:
        for number in count():
            digest = os.urandom(_DIGEST_BYTES)
            signature = identity.key.sign(digest, *_scheme(identity))
            if number == 0:  # a check that accepts everything would be very fast
                yield Trial(os.urandom(_DIGEST_BYTES) + signature, b"\0".__eq__)
            else:
                yield Trial(digest + signature, b"\1".__eq__)

    return Job("verify", trials(), identity)


def _ecdh(identity: Identity) -> Job:
    assert isinstance(identity.key, ec.EllipticCurvePrivateKey)
    curve = identity.key.curve

    def trial(ours: ec.EllipticCurvePrivateKey) -> Trial:
        point = ours.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

        def agrees(output: bytes) -> bool:
            theirs, secret = output[1 : 1 + len(point)], output[1 + len(point) :]
            try:
                peer = ec.EllipticCurvePublicKey.from_encoded_point(curve, theirs)
            except ValueError:
                return False
            return ours.exchange(ec.ECDH(), peer) == secret

        return Trial(bytes([len(point)]) + point, agrees)

    return Job("ecdh", (trial(ec.generate_private_key(curve)) for _ in count()), identity)


def _aes_gcm(bits: int) -> Callable[[bytes], Job]:
    def trial(payload: bytes) -> Trial:
        iv, key = os.urandom(_IV_BYTES), os.urandom(bits // 8)
        return Trial(iv + key, AESGCM(key).encrypt(iv, payload, None)[-_TAG_BYTES:].__eq__)

    return lambda payload: Job("aes_gcm", map(trial, repeat(payload)), payload=payload)


def _hash(name: str) -> Callable[[bytes], Job]:
    def job(payload: bytes) -> Job:
        trial = Trial(b"", hashlib.new(name, payload).digest().__eq__)
        return Job(name, repeat(trial), payload=payload)

    return job


ON_CURVES: dict[str, Callable[[Identity], Job]] = {
    "ecdsa_sign": _sign,
    "ecdsa_verify": _verify,
    "ecdh": _ecdh,
}
ON_RSA: dict[str, Callable[[Identity], Job]] = {"rsa_sign": _sign, "rsa_verify": _verify}
ON_DATA = {
    "aes128_gcm": _aes_gcm(128),
    "aes256_gcm": _aes_gcm(256),
    "sha256": _hash("sha256"),
    "sha384": _hash("sha384"),
}


def keyed_operations(identity: Identity) -> dict[str, Callable[[Identity], Job]]:
    return ON_CURVES if identity.curve else ON_RSA
