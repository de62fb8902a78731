"""Tells of slots that are still MISSED after the catch-up, in one message for all jobs that share a URL."""

from collections import defaultdict
from dataclasses import replace

from ..book import wording
from ..book.lateness import dependants
from ..book.outcomes import needing_attention
from ..session import Session
from ..slot import count_slots
from ..store import jobs, runs, slots
from ..text import count
from . import notices

_MOST_JOBS_NAMED = 20


def tell_missed(session: Session) -> None:
    db = session.db
    sections: dict[str, list[tuple[str, int, list[str]]]] = defaultdict(list)
    with db.transaction():
        untold = slots.untold_by_job(db)
        catching_up = {record.job_key for record in runs.running(db) if record.run.missed_slots}
        records = jobs.by_key(db, list(untold))
        for key, entries in untold.items():
            if key in catching_up:
                continue
            slots.write(db, key, [(entry, replace(entry, is_told=True)) for entry in entries])
            job = record.job if (record := records.get(key)) and not record.is_removed else None
            if job and (missed := needing_attention(job, entries)):
                lines = [
                    f"{job.name}: {wording.counted(missed, 'missed')}",
                    f"Cause: {missed[-1].reason}",
                    wording.how_to_settle(job.name, missed, notices.where(session)),
                ]
                lines += [f"Waiting for it: {waiting}"] if record and (waiting := dependants(db, record)) else []
                for url in job.notify:
                    sections[notices.for_job(url, job)].append((job.name, count_slots(missed), lines))
        for url, found in sections.items():
            who = found[0][0] if len(found) == 1 else count(len(found), "job")
            body = "\n\n".join("\n".join(lines) for _, _, lines in sorted(found)[:_MOST_JOBS_NAMED])
            more = f"\n\n`duebook check` lists all {len(found)}." if len(found) > _MOST_JOBS_NAMED else ""
            notices.add(session, [url], f"{who} missed {count(sum(each[1] for each in found), 'slot')}", body + more)
