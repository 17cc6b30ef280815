"""Quick looks into the database of a running trial."""

from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.domain.organisation import Scope


def scope_of(tx: SqlTransaction, message: str) -> Scope:
    """The work that a message belongs to. One that is over belongs to none."""
    statement = "SELECT org, house, operation FROM work WHERE subject = :message"
    return Scope(*next(iter(tx.sql.execute(statement, {"message": message})), ()))


def lease_of(tx: SqlTransaction, subject: str) -> object:
    """The end of the job's last lease, which tells one wait for a turn from the next."""
    statement = "SELECT leased_until FROM work WHERE subject = :subject"
    return tx.sql.execute(statement, {"subject": subject})[0][0]
