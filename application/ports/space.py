"""What a database says of the space that its parts take."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class SpaceLine:
    """The bytes of one kind of event, one kind of content in the vault, or one table.

    A kind has only the bytes of its values. The indexes, row headers and unused room of the log
    and of the vault are each in a line named `overhead`, which has no `rows`.
    """

    part: Literal["events", "vault", "derived", "other", "free"]
    name: str
    rows: int | None
    data_bytes: int
    index_bytes: int = 0

    @property
    def total_bytes(self) -> int:
        """The bytes of the data and its indexes together."""
        return self.data_bytes + self.index_bytes
