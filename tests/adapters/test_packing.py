import hashlib

import zstandard
from hypothesis import example, given
from hypothesis import strategies as st

from gisrelay.adapters.store.packing import MAX_UNPACKED_BYTES, Packer, dictionary, is_packed

PACKER = Packer()
EVENT = (
    b'{"at":1772096410.28,"previous":"","event":{"item":1,"status":"accepted","basis":"result"}}'
)
PACKED = PACKER.pack(EVENT)


def test_the_dictionary_never_changes():
    assert hashlib.sha256(dictionary().as_bytes()).hexdigest()[:16] == "ca5cc2b26f575c4d"


@given(st.binary() | st.binary().map(PACKED.__add__) | st.binary().map(PACKED[:6].__add__))
@example(PACKED)
@example(zstandard.compress(EVENT))
def test_any_bytes_come_back_as_they_were_even_if_they_look_packed(plain):
    assert PACKER.unpack(PACKER.pack(plain)) == plain


def test_a_short_text_stays_plain_and_an_event_shrinks():
    assert PACKER.pack(b"4001") == b"4001"
    assert len(PACKED) < len(EVENT) * 0.6


def test_an_attachment_of_format_1_that_is_a_frame_itself_is_left_alone():
    assert PACKER.unpack(zstandard.compress(EVENT)) == zstandard.compress(EVENT)


@given(st.integers(0, len(PACKED) - 1), st.binary(max_size=3))
def test_a_damaged_frame_raises_nothing(at, junk):
    assert isinstance(PACKER.unpack(PACKED[:at] + junk + PACKED[at + 1 :]), bytes)


def test_bytes_after_a_frame_are_not_passed_over():
    assert PACKER.unpack(PACKED + b"x") != EVENT


def test_a_frame_that_claims_a_huge_size_is_not_unpacked():
    def claiming(size):
        return zstandard.FRAME_HEADER + b"\xe1\x02" + size.to_bytes(8, "little") + PACKED[7:]

    assert PACKER.unpack(claiming(len(EVENT))) == EVENT
    assert not is_packed(claiming(MAX_UNPACKED_BYTES + 1))
