"""Loads a book, and saves its changes. Nothing else writes slots, results, or where a job stands in its series."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from ..book import news, series
from ..book.model import Basis, Book, JobSlot, Lateness, Member, Result, State
from ..book.review import next_look_at
from ..clock import bare_date, from_stored, stored_time
from ..model import Job, canonical
from ..slot import UNSTARTED, Cause, Gaps, Outcome, Slot, SlotId
from . import jobs
from .database import Database, Row, changed, one_of
from .jobs import JobRecord, Times

_SLOT = "s.previous_at, s.next_at, s.put_off_from, s.cause, s.reason AS slot_reason"
_WITH_SLOT = """LEFT JOIN duebook_series_slot s
                ON s.series_key = t.series_key AND s.business_date = t.business_date AND s.part = t.part"""
_TABLES = (("duebook_job_slot", f"t.*, {_SLOT}", _WITH_SLOT), ("duebook_result", "t.*", ""))
_ID = ("business_date", "part")
_OF_ID = "business_date = :business_date AND part = :part"
# For whole chains: what one of their jobs has not settled, and all from the cursors on. A row may come twice.
_CURRENT = """
    SELECT {columns} FROM (
        SELECT DISTINCT j.chain, l.business_date, l.part FROM duebook_job j CROSS JOIN duebook_job_slot l
        WHERE {chosen} AND l.job_key = j."key" AND l.is_live = 1
    ) AS live CROSS JOIN duebook_job j CROSS JOIN {table} t {join}
    WHERE j.chain = live.chain AND t.job_key = j."key" AND t.business_date = live.business_date AND t.part = live.part
    UNION ALL SELECT {columns} FROM duebook_job j CROSS JOIN {table} t {join}
    WHERE {chosen} AND t.job_key = j."key" AND (t.business_date, t.part) >= (j.first_day, j.first_part)
"""
_MOST_CHAINS_NAMED = 400


class StoredBook(Book):
    def __init__(self, records: Iterable[JobRecord], now: datetime, definitions: Mapping[str, Job] = {}) -> None:
        """A chain is left out if one of its definitions cannot be read, and none is given in its place."""
        self.records = {record.key: record for record in records}
        found = {key: record.job or definitions.get(key) for key, record in self.records.items() if record.definition}
        unreadable = {self.records[key].chain for key, job in found.items() if job is None}
        members = [
            Member(key, job, record.state, record.switches(now), record.commit, record.pruned_through)
            for key, job in found.items()
            if job and (record := self.records[key]).chain not in unreadable
        ]
        super().__init__(members, now)
        self.version = max((record.version for record in self.records.values()), default=0)
        self.chain: str | None = None  # Where it is one, and locked as such.
        self.saved: dict[str, tuple[State, Times]] = {}  # Of each job that has been saved since it was loaded.


def load(db: Database, chains: Sequence[str] | None, now: datetime, definitions: Mapping[str, Job] = {}) -> StoredBook:
    """Those chains, or all."""
    records, slots = _current(db, chains)
    return _book(records, slots, now, definitions)


def load_each(db: Database, chains: Sequence[str], now: datetime) -> dict[str, StoredBook]:
    """A book for each chain, at the cost of one."""
    (records, slots), by_chain = _current(db, chains), defaultdict(list)
    for record in records:
        by_chain[record.chain].append(record)
    return {chain: _book(own, slots, now, {}) for chain, own in by_chain.items()}


def _current(db: Database, chains: Sequence[str] | None) -> tuple[list[JobRecord], dict[str, list[JobSlot]]]:
    listed, params = one_of(chains or ())
    is_all = chains is None or len(chains) > _MOST_CHAINS_NAMED
    chosen, params = ("1 = 1", {}) if is_all else (f"j.chain IN ({listed or 'NULL'})", params)
    with db.reading():
        records, wanted = jobs.where(db, chosen, params), set(chains or ())
        rows, results = (
            db.rows(_CURRENT.format(columns=columns, table=table, join=join, chosen=chosen), params)
            for table, columns, join in _TABLES
        )
    return [each for each in records if chains is None or each.chain in wanted], _job_slots(rows, results)


def _book(
    records: Sequence[JobRecord], slots: Mapping[str, list[JobSlot]], now: datetime, definitions: Mapping[str, Job]
) -> StoredBook:
    book = StoredBook(records, now, definitions)
    for key, member in book.members.items():
        book.take_in(member, slots.get(key, ()))
    return book


def read(db: Database, key: str, first: date, last: date, only_missed: bool = False) -> list[JobSlot]:
    """A job's slots on those business dates, as they were last saved. `only_missed` includes those covered since."""
    params = {"key": key, "first": first.isoformat(), "last": last.isoformat()}
    chosen = "t.job_key = :key AND t.business_date BETWEEN :first AND :last"
    chosen += " AND t.outcome IN ('MISSED', 'COVERED')" if only_missed else ""
    with db.reading():
        rows, results = (
            db.rows(f"SELECT {columns} FROM {table} t {join} WHERE {chosen}", params)
            for table, columns, join in _TABLES
        )
    return sorted(_job_slots(rows, results).get(key, ()), key=lambda each: each.id)


def extend(db: Database, book: Book, members: Iterable[Member], first: date, last: date = date.max) -> None:
    for member in members:
        book.take_in(member, read(db, member.key, first, last))


def last_day_before(db: Database, key: str, day: date) -> date | None:
    query = "SELECT max(business_date) FROM duebook_result WHERE job_key = :key AND business_date < :day"
    return bare_date(db.value(query, {"key": key, "day": day.isoformat()}))


def day_of_first_after(db: Database, key: str, at: datetime, since: date) -> date | None:
    """The business date of the job's first slot after that time that has a result. None of them is before `since`."""
    query = """SELECT business_date FROM duebook_result WHERE job_key = :key AND business_date >= :since
               AND scheduled_at > :at ORDER BY business_date LIMIT 1"""
    return bare_date(db.value(query, {"key": key, "at": at, "since": since.isoformat()}))


def keys_that_ran_on(db: Database, key: str, since: date, as_followers: bool) -> list[str]:
    """Whether or not they still name that job in `after`."""
    query = """
        SELECT j."key" FROM duebook_job own CROSS JOIN duebook_job j WHERE own."key" = :key AND j.chain = own.chain
        AND EXISTS (
            SELECT 1 FROM duebook_result WHERE job_key = j."key" AND business_date >= :since AND ran_on LIKE :like
        )
    """
    like = f"%{json.dumps(key)}%], [%" if as_followers else f"%], [%{json.dumps(key)}%"
    return db.column(query, {"key": key, "since": since.isoformat(), "like": like.replace("\\", "_")})


def save(db: Database, book: StoredBook, version: int, started: tuple[str, datetime] | None = None) -> None:
    """Inside a transaction that has locked its chains. `started` is a job, and the time of its new run."""
    _save_slots(db, book)
    updates: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    shown = []
    book.touched.update([book.members[started[0]]] if started else [])
    for member in book.touched:
        record, times = book.records[member.key], _times_of(member)
        state, old = book.saved.get(member.key) or (record.state, record.times)
        book.saved[member.key] = member.state, times
        values = {name: new for name, was, new in zip(Times._fields, old, times, strict=True) if was != new}
        if member.state != state:
            values |= changed(_state_columns(state), _state_columns(member.state))
        values["version"] = version
        updates[tuple(values)].append(values | {"key": member.key})
        started_at = started[1] if started and started[0] == member.key else None
        if "cursor_at" in values or started_at:
            cursors = {"old": old.cursor_at, "was_empty": int(not old.cursor_at), "new": times.cursor_at}
            shown.append(cursors | {"key": member.key, "started_at": started_at})
    for columns, rows in updates.items():
        changes = ", ".join(f"{name} = :{name}" for name in columns)
        db.execute_many(f'UPDATE duebook_job SET {changes} WHERE "key" = :key', rows)
    # After the record, since a trigger takes a time that differs from that for an edit by hand. Such an edit stays.
    query = """
        UPDATE job_schedule SET last_run_time = COALESCE(:started_at, last_run_time), next_run_time = CASE
            WHEN next_run_time = :old OR (next_run_time IS NULL AND :was_empty = 1) THEN :new ELSE next_run_time END
        WHERE "key" = :key
    """
    db.execute_many(query, shown)
    book.version = version if book.touched else book.version
    book.forget_changes()


def end_unread(db: Database, record: JobRecord, result: Result, version: int, now: datetime) -> None:
    """For a run that ends while its chain cannot be read. No rule can be asked, so its slots only get that result."""
    book = Book([member := Member(record.key, Job(record.name))], now)
    book.take_in(member, _current(db, [record.chain])[1].get(record.key, ()))
    for own in member.having(Outcome.RUNNING):
        book.record(member, own, result)
    _save_slots(db, book)
    db.execute(
        'UPDATE duebook_job SET version = :version, review_at = :now WHERE "key" = :key',
        {"key": record.key, "now": now, "version": version},
    )


def is_due(book: StoredBook, member: Member) -> bool:
    """For a job that has been saved."""
    return (at := book.saved[member.key][1].cursor_at) is not None and at <= book.now


def join_chains(db: Database, book: StoredBook) -> None:
    """Jobs that have been linked stay in one chain, since their slots may outlast the link."""
    parent: dict[str, str] = {}

    def head(chain: str) -> str:
        while chain in parent:
            chain = parent[chain]
        return chain

    for member in book.in_order():
        linked = {*member.state.membership.after, *(own.slot.series for own in member.slots.values())}
        for other in linked & book.records.keys():
            if (theirs := head(book.records[other].chain)) != (own := head(book.records[member.key].chain)):
                parent[own] = theirs
    moves = [{"old": chain, "new": head(chain)} for chain in parent]
    db.execute_many("UPDATE duebook_job SET chain = :new WHERE chain = :old", moves)


def is_live(db: Database, key: str, slot: SlotId) -> bool:
    """Whether a job of this one's chain has yet to settle that slot."""
    query = f"""SELECT 1 FROM duebook_job own CROSS JOIN duebook_job j CROSS JOIN duebook_job_slot l
                WHERE own."key" = :job_key AND j.chain = own.chain AND l.job_key = j."key"
                AND {_OF_ID} AND is_live = 1"""
    return db.row(f"{query} LIMIT 1", _id_columns("job_key", key, slot)) is not None


def forget_runs(db: Database, key: str, run_ids: Sequence[int], last_day: date) -> None:
    """Frequent slots go with their runs, unless some job still needs them or a person has decided on them."""
    listed, params = one_of(run_ids)
    query = f"""
        SELECT DISTINCT business_date, part FROM duebook_result r
        WHERE job_key = :key AND business_date <= :day AND part > 1 AND run_id IN ({listed}) AND NOT EXISTS (
            SELECT 1 FROM duebook_result WHERE job_key = :key AND business_date = r.business_date AND part = r.part
            AND ((run_id IS NULL AND done_by IS NOT NULL) OR run_id > :last_run)
        )
    """
    found = db.rows(query, params | {"key": key, "day": last_day.isoformat(), "last_run": max(run_ids)})
    gone = [_id_columns("job_key", key, slot) for row in found if not is_live(db, key, slot := _id(row))]
    for table, *_ in _TABLES:
        db.execute_many(f"DELETE FROM {table} WHERE job_key = :job_key AND {_OF_ID}", gone)


def _save_slots(db: Database, book: Book) -> None:
    gone_rows, rows, gone_results, results = [], [], [], []
    for (key, slot_id), old in book.old_slots.items():
        if (new := book.members[key].slots.get(slot_id)) == old:
            continue
        where, kept = _id_columns("job_key", key, slot_id), len(old.results) if old else 0
        if old and old.results != (new.results[:kept] if new else ()):  # It came due only by a clock that was wrong.
            gone_results.append(where)
            kept = 0
        if new:
            added = enumerate(new.results[kept:], kept)
            results += [where | _result_columns(new.slot, number, result) for number, result in added]
        if new and not _is_plain(new):
            rows.append(where | _job_slot_columns(new))
        elif old and not _is_plain(old):
            gone_rows.append(where)
    live = [(key, book.live.get(key)) for key, was in book.old_live.items() if book.live.get(key) != was]
    gone = [_id_columns("series_key", *key) for key, slot in live if slot is None]
    db.execute_many(f"DELETE FROM duebook_series_slot WHERE series_key = :series_key AND {_OF_ID}", gone)
    db.execute_many(f"DELETE FROM duebook_result WHERE job_key = :job_key AND {_OF_ID}", gone_results)
    db.execute_many(f"DELETE FROM duebook_job_slot WHERE job_key = :job_key AND {_OF_ID}", gone_rows)
    db.upsert_many("duebook_series_slot", [_slot_columns(slot) for _, slot in live if slot], "series_key", *_ID)
    db.upsert_many("duebook_job_slot", rows, "job_key", *_ID)
    db.insert("duebook_result", results)


def _is_plain(own: JobSlot) -> bool:
    """Its one result says all there is to say, so it needs no row of its own. That is true of most slots."""
    return len(own.results) == 1 and not (own.is_live or own.gaps or own.lateness)


def _job_slots(rows: Sequence[Row], results: Sequence[Row]) -> dict[str, list[JobSlot]]:
    by_slot: dict[tuple[str, str, int], dict[int, Row]] = defaultdict(dict)
    for row in results:
        by_slot[row["job_key"], row["business_date"], row["part"]][row["number"]] = row
    found = defaultdict(list)
    for key, row in {(row["job_key"], row["business_date"], row["part"]): row for row in rows}.items():
        own = by_slot.pop(key, {})
        found[key[0]].append(_job_slot(row, tuple(_result(own[number]) for number in sorted(own))))
    for (job_key, *_), own in by_slot.items():
        row, result = own[max(own)], tuple(_result(own[number]) for number in sorted(own))
        slot = Slot(_id(row), stored_time(row["scheduled_at"]), (), job_key, bare_date(row["period_start"]))
        found[job_key].append(JobSlot(slot, result[-1].outcome, result, came_due_at=slot.at))
    return found


def _id(row: Row) -> SlotId:
    return SlotId(date.fromisoformat(row["business_date"]), row["part"])


def _id_columns(column: str, key: str, slot: SlotId) -> Row:
    return {column: key, "business_date": slot.day.isoformat(), "part": slot.part}


def _time_columns(slot: Slot) -> Row:
    return {"scheduled_at": slot.at, "period_start": slot.first_day and slot.first_day.isoformat()}


def _slot_columns(slot: Slot) -> Row:
    return {
        **_id_columns("series_key", slot.series, slot.id),
        **_time_columns(slot),
        "previous_at": slot.previous_at,
        "next_at": slot.next_at,
        "put_off_from": slot.put_off_from,
        "cause": slot.cause and str(slot.cause),
        "reason": slot.reason,
    }


def _job_slot_columns(own: JobSlot) -> Row:
    return {
        "series_key": own.slot.series,
        **_time_columns(own.slot),
        "gaps": json.dumps(own.gaps) if own.gaps else None,
        "slot_count": own.size,
        "outcome": str(own.outcome),
        "is_live": int(own.is_live),
        "run_id": own.run_id,
        "trigger": own.running and own.running.trigger,
        "done_by": own.running.by if own.running else own.by,
        "reason": own.reason,
        "git_commit": own.commit,
        "came_due_at": own.came_due_at,
        "waiting_since": own.waiting_since,
        "keeps_turn": int(own.keeps_turn),
        "answer": own.answer,
        "lateness": int(own.lateness),
        "is_told": int(own.is_told),
        "is_warned": int(own.is_warned),
    }


def _job_slot(row: Row, results: tuple[Result, ...]) -> JobSlot:
    gaps: Gaps = tuple((gap, times) for gap, times in json.loads(row["gaps"])) if row["gaps"] else ()
    slot = Slot(
        _id(row),
        stored_time(row["scheduled_at"]),
        gaps,
        row["series_key"],
        bare_date(row["period_start"]),
        from_stored(row["previous_at"]),
        from_stored(row["next_at"]),
        from_stored(row["put_off_from"]),
        row["cause"] and Cause(row["cause"]),
        row["slot_reason"],
    )
    outcome, came_due_at = Outcome(row["outcome"]), from_stored(row["came_due_at"])
    if outcome in UNSTARTED and results and results[-1].outcome is not Outcome.DUE:
        # So a slot that was made again, by a rule that had not loaded it, cannot run twice.
        outcome = results[-1].outcome
    running = Result(outcome, slot.at, row["done_by"], None, None, row["run_id"], row["trigger"], row["git_commit"])
    return JobSlot(
        slot,
        outcome,
        results,
        running if outcome is Outcome.RUNNING else None,
        came_due_at,
        from_stored(row["waiting_since"]),
        bool(row["keeps_turn"]),
        row["answer"],
        Lateness(row["lateness"]),
        bool(row["is_told"]),
        bool(row["is_warned"]),
    )


def _result_columns(slot: Slot, number: int, result: Result) -> Row:
    return {
        "number": number,
        **_time_columns(slot),
        "outcome": str(result.outcome),
        "made_at": result.made_at.replace(microsecond=0),
        "done_by": result.by,
        "reason": result.reason,
        "cause": result.cause and str(result.cause),
        "run_id": result.run_id,
        "trigger": result.trigger,
        "git_commit": result.commit,
        "ran_on": None if result.ran_on is None else json.dumps(result.ran_on) if any(result.ran_on) else "",
    }


def _result(row: Row) -> Result:
    return Result(
        Outcome(row["outcome"]),
        stored_time(row["made_at"]),
        row["done_by"],
        row["reason"],
        row["cause"] and Cause(row["cause"]),
        row["run_id"],
        row["trigger"],
        row["git_commit"],
        None if row["ran_on"] is None else Basis(*map(tuple, json.loads(row["ran_on"] or "[]"))),
    )


def _times_of(member: Member) -> Times:
    first = series.first_id(member)
    loaded_from = (first.day.isoformat(), first.part) if first else (None, 0)
    return Times(series.next_run_time(member), next_look_at(member), news.tell_at(member), *loaded_from)


def _state_columns(state: State) -> Row:
    (cursor, moved_at, last_at, last_day), membership = state.series, state.membership
    return {
        "next_slot_at": cursor.at,
        "cursor_origin": cursor.origin,
        "cursor_floor": cursor.floor,
        "anchor_date": cursor.anchor and cursor.anchor.isoformat(),
        "cursor_moved_at": moved_at,
        "last_slot_at": last_at,
        "last_slot_day": last_day and last_day.isoformat(),
        "after_keys": json.dumps(membership.after) if membership.after else "[]",
        "leader_count": membership.leader_count,
        "member_since": membership.since,
        "member_until": membership.until,
        "lost_schedule": membership.lost and canonical(membership.lost),
        "book_since": state.added_at,
        "set_for": state.set_for,
        "covers_since": state.covers_since,
        "failures": state.streak.failures,
        "failed_slot": state.streak.slot,
        "notified_at": state.streak.told_at,
        "last_success_at": state.last_success_at,
        "told_at": state.told_at,
    }
