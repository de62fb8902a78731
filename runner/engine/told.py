"""What an action is told about its run."""

from ..book.ledger import Ledger
from ..book.turn import Turn, business_date
from ..clock import iso
from ..supervisor.protocol import Told


def told_about(ledger: Ledger, turn: Turn) -> Told:
    """The claim adds `run_id`, and the supervisor `attempt`."""
    zone_name, last_success_at = ledger.job.schedule.timezone, ledger.record.last_success_at
    scheduled_at = iso(turn.at, zone_name)
    return {
        "job": ledger.job.name,
        "run_id": None,
        "scheduled_at": scheduled_at,
        "scheduled_date": scheduled_at[:10],
        "business_date": business_date(ledger, turn).isoformat(),
        "run_date": ledger.date_of(ledger.now).isoformat(),
        "last_success_at": iso(last_success_at, zone_name) if last_success_at else None,
    }
