"""What is known of the signature on a reply."""

from dataclasses import dataclass
from enum import StrEnum


class Signed(StrEnum):
    """The verdict on a reply's signature."""

    NONE = "none"
    UNCHECKED = "unchecked"  # there is nothing to check it with, and no pin that demands it
    VALID = "valid"  # by anyone, since nothing is pinned
    PINNED = "valid and pinned"
    INVALID = "invalid"
    UNPINNED = "valid, but not pinned"
    MISSING = "missing"  # although a signer is pinned


@dataclass(frozen=True, slots=True)
class Signature:
    """`signer` is the certificate's name and thumbprint, if the signature is valid."""

    verdict: Signed = Signed.NONE
    signer: str = ""
    flaw: str = ""
