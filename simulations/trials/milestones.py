"""Names the rare situations that coverage counts although no transition table has them."""

from enum import StrEnum


class Milestone(StrEnum):
    """A situation that a run may reach because others write to GIS, or after a restore."""

    KEPT = "an update kept a field that others typed"
    CLEARED = "an update cleared such a field, as it was told to"
    REPLACED = "an update replaced a payer or a place whole"
    DROPPED = "an update dropped a field that the host no longer gives"
    SAME_ROW = "a lookalike was an earlier program's row for the same thing"
    SAME_PAYMENT = "a lookalike was a bank's report of the same payment"
    SAME_LOST = "a lookalike was a payment that a restore had forgotten"
    NEW = "a lookalike was another thing"
    HIDDEN = "a payment that a restore had forgotten was in no export, so the operator was asked"
    REPEATED_ENDING = "the host repeated a job that ends a row"
    RESTORED = "a restore with marks forgot an import"
    RESTORED_BLIND = "a restore without marks forgot an import"
    DRIFT_OF_AN_ACCOUNT = "staff's edit of an account showed as drift"
    DRIFT_OF_A_FLAT = "staff's edit of a flat showed as drift"
    DRIFT_OF_A_METER = "staff's edit of a meter showed as drift"
    DRIFT_OF_A_BILL = "staff's edit of a bill showed as drift"
    DRIFT_OF_A_READING = "staff's edit of a reading showed as drift"
    DRIFT_BY_MOVING = "an account that staff moved showed as drift"
    DRIFT_BY_CLOSING = "an account that staff closed showed as drift"
    DRIFT_BY_SCHEDULE = "staff's edit showed as drift after a scheduled round, before the last diff"
    RECONCILED = "a drift ended because GIS held the accepted value again"
    REPAIRED = "an operator repaired a drifted record"
    FORCED = "a forced submit stored an unchanged record again"
    CONTROL_CHECK_FAILED = "another writer's change failed a control check"
    ONLY_OURS = "a diff named a record that GIS lacked"
    DIFF_WITH_A_GAP = "a diff named something that it could not read or compare"
    DIFF_STOPPED = "a diff was stopped by its operator, or by a failed commit"


class Excuse(StrEnum):
    """Harm that no client of GIS could have avoided. An excuse covers one write, never a run."""

    LATE_EDIT = "staff typed a field after all that the snapshot could show"
    LATE_TWIN = "a bank reported the payment after all that the snapshot could show"
    LATE_LOST = "without marks, a forgotten import made a row too late for the snapshot"
    REWRITTEN = "without marks, a forgotten import and a remembered one wrote to one row"
    UNTOLD = "without marks, an item that a forgotten import had applied was called unapplied"
    HIDDEN = "without marks or any sign of a restore, GIS hid a forgotten payment"
    ELSEWHERE = "a forgotten import had closed the account, or left it in another house"
    LATE_FOR_FORCE = "staff changed a field too late for the snapshot that accepted an item unsent"
    STAFF_HID_IT = "staff had closed or moved an account whose id a restore forgot"
    LOST_DRIFT = "a write of ours that a restore forgot showed as drift"
    OVERRULED_DRIFT = "GIS differed from the accepted item because an operator had overruled us"
