"""What is known of the signature on a reply."""

from dataclasses import dataclass
from enum import StrEnum


class Signed(StrEnum):
    """The verdict on a reply's signature."""

    NONE = "none"
    UNCHECKED = "unchecked"  # there is nothing to check it with, and no pin that demands it
    VALID = "valid"  # by any signer, since no certificate is pinned
    PINNED = "valid and pinned"
    INVALID = "invalid"
    UNPINNED = "valid, but not pinned"
    MISSING = "missing"  # there is none, although a certificate is pinned


@dataclass(frozen=True, slots=True)
class Signature:
    """The result of verifying a reply's signature.

    `signer` is the certificate's name and thumbprint if the signature is valid, and `flaw` says why
    if it is not.
    """

    verdict: Signed = Signed.NONE
    signer: str = ""
    flaw: str = ""
