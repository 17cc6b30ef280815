"""Reads the `work` table of a running trial, for the invariants that watch jobs start."""

from gisrelay.adapters.store.transaction import SqlTransaction
from gisrelay.domain.organisation import Scope


def scope_of(tx: SqlTransaction, message: str) -> Scope:
    """Return a message's organisation, house and operation, or an empty scope if it is over."""
    statement = "SELECT org, house, operation FROM work WHERE subject = :message"
    return Scope(*next(iter(tx.sql.execute(statement, {"message": message})), ()))


def lease_of(tx: SqlTransaction, subject: str) -> object:
    """Return when a job's last lease ends. A new value shows that the job has run since."""
    statement = "SELECT leased_until FROM work WHERE subject = :subject"
    return tx.sql.execute(statement, {"subject": subject})[0][0]
