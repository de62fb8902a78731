"""When a runner found a job due, and could not start it because of a run."""

from datetime import datetime

from .database import Database


def note(db: Database, key: str, held_by: int, reason: str, due_since: datetime, now: datetime) -> None:
    row = {"job_key": key, "held_by": held_by, "reason": reason, "due_since": due_since, "last_at": now}
    db.upsert("duebook_hold", row, "held_by", "job_key")


def keys_held_by(db: Database, run_id: int) -> list[str]:
    return db.column("SELECT job_key FROM duebook_hold WHERE held_by = :run_id", {"run_id": run_id})


def reason_at(db: Database, key: str, slot: datetime, begun_by: datetime) -> str | None:
    """Only of a run that had begun by then. A later one, as after an outage, is not why the slot was late."""
    query = """
        SELECT reason FROM duebook_hold WHERE job_key = :key AND due_since <= :slot AND last_at >= :slot
        AND NOT EXISTS (SELECT 1 FROM job_run WHERE run_id = held_by AND claimed_at > :begun_by)
        ORDER BY last_at LIMIT 1
    """
    reason: str | None = db.value(query, {"key": key, "slot": slot, "begun_by": begun_by})
    return reason
