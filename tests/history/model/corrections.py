"""What docs/book.md says of corrections and sign-offs, for daily chains whose slots never move.

A slot is named by its job and its date. The model keeps what each result ran on, and which signature each run used.
"""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from history.model.accounts import GIVEN_UP, OPEN, SETTLED, UNTAKEN

CLOSING_DAYS = (0, 3)  # Monday and Thursday.


class Job(NamedTuple):
    after: tuple = ()
    is_sign_off: bool = False
    is_close: bool = False  # It has a schedule of its own, on the closing days.


@dataclass
class Slot:
    outcome: str | None = None  # As last shown.
    works: list = field(default_factory=list)  # "run" or "done" for each OK result that has not been taken back.
    was_settled: bool = False
    ran_on: frozenset = frozenset()  # The needs that were settled when its last OK result was made.
    running_on: frozenset | None = None
    is_outdated: bool = False  # One of those has since been replaced, and nobody has accepted that.
    is_run_outdated: bool = False
    may_be_stale: bool = False  # Also for a need that was still open when a person said `done`.
    decision: str | None = None  # What `--undo` would take back.
    before_decision: tuple = ()
    is_kept_knowingly: bool = False  # Waived after what was signed had been corrected, so a new signature is no news.
    goes_downstream: bool = False
    is_owed_again: bool = False
    is_run_owed_again: bool = False  # That was asked for while it ran.
    signature: int | None = None  # Of a sign-off, the one in force. Else the one that its last success used.


class Corrections:
    def __init__(self, jobs):
        self.jobs, self.slots = jobs, {}
        self.expected = {}  # The outcomes that events have allowed, since the book was last shown.
        self.signatures = 0

    # What depends on what.

    def needs(self, id):
        name, day = id
        job, days = self.jobs[name], [day]
        while job.is_close and (days[-1] - timedelta(days=1)).weekday() not in CLOSING_DAYS:
            days.append(days[-1] - timedelta(days=1))
        return [(other, each) for other in job.after for each in days if (other, each) in self.slots]

    def dependants(self, id):
        return [each for each in self.slots if id in self.needs(each)]

    def upstream(self, id):
        return {each for need in self.needs(id) for each in (need, *self.upstream(need))}

    def downstream(self, id):
        return {each for other in self.dependants(id) for each in (other, *self.downstream(other))}

    def sign_off_of(self, id):
        """Down the chain, a follower is behind it too."""
        for need in self.needs(id) if not self.jobs[id[0]].is_close else ():
            if found := need if self.is_sign_off(need) else self.sign_off_of(need):
                return found
        return None

    def is_sign_off(self, id):
        return self.jobs[id[0]].is_sign_off

    def settled_needs(self, id):
        return frozenset(each for each in self.needs(id) if self.slots[each].outcome in SETTLED)

    def is_held(self, id):
        sign_off = self.sign_off_of(id)
        return self.settled_needs(id) != set(self.needs(id)) or (sign_off and self.slots[sign_off].outcome != "OK")

    def may_be_held(self, id):
        """A sign-off, and what is behind it, may also wait for a correction further up."""
        is_careful = self.is_sign_off(id) or self.sign_off_of(id)
        return self.is_held(id) or (is_careful and any(self.slots[e].outcome not in SETTLED for e in self.upstream(id)))

    # The book.

    def shown(self, book):
        assert self.slots.keys() <= book.keys(), f"the book has lost {self.slots.keys() - book.keys()}"
        for id in book:
            self.slots.setdefault(id, Slot())
        for id, outcome in book.items():
            slot, who = self.slots[id], f"{id[0]} of {id[1]}"
            expected = self.expected.get(id, set())
            if expected & {"MISSED", *UNTAKEN} and outcome in SETTLED - expected:  # It is given up again at once.
                slot.outcome, expected = "DUE", None
            if expected:
                assert outcome in expected, f"{who} is {outcome}, and should be {' or '.join(sorted(expected))}"
            elif outcome != slot.outcome:
                assert self._may_become(id, outcome, book), f"{who} was {slot.outcome}, and became {outcome}"
                if outcome == "OK":  # Whoever gave up what it waited for has let the earlier result stand.
                    self._keep(slot, None)
            assert outcome != "OK" or not slot.is_outdated, f"{who} is OK, but rests on a replaced result"
            slot.outcome = outcome
            slot.was_settled |= outcome in SETTLED
        self.expected = {}

    def _may_become(self, id, outcome, book):
        """Without a run or a decision of its own."""
        slot, given_up = self.slots[id], {book[each] for each in self.upstream(id)} & GIVEN_UP
        if outcome == "STALE":
            return slot.may_be_stale and slot.outcome == "OK"
        if outcome == "OK":
            return slot.works and "WAIVED" in given_up and slot.outcome != "RUNNING"
        if outcome in GIVEN_UP:
            return outcome in given_up and slot.outcome not in (*SETTLED, "RUNNING")
        if outcome in UNTAKEN:
            return slot.outcome in (None, *UNTAKEN) or slot.is_owed_again
        return outcome == "MISSED" and (slot.outcome in GIVEN_UP or (slot.outcome in UNTAKEN and not slot.works))

    def runner_rests(self, running):
        for id, slot in self.slots.items():
            is_free = slot.outcome == "DUE" or (slot.outcome == "WAITING" and not self.may_be_held(id))
            is_in_line = any(
                other[0] == id[0] and other < id and each.outcome in UNTAKEN for other, each in self.slots.items()
            )
            if is_free and not (running or is_in_line or self.is_sign_off(id)):
                raise AssertionError(f"{id[0]} of {id[1]} is left {slot.outcome} for no reason")

    # Runs.

    def started(self, id, how):
        slot, who = self.slots[id], f"{id[0]} of {id[1]}"
        if sign_off := self.sign_off_of(id):
            signed = self.slots[sign_off]
            is_its_own = signed.signature not in (None, slot.signature) and not signed.is_outdated
            assert is_its_own, f"{who} runs without a sign-off of its own"
        assert not self.is_held(id), f"{who} runs before its needs are settled"
        may_repeat = how == "redo" or (how == "retry" and slot.outcome == "FAILED") or slot.is_owed_again
        assert not slot.works or (may_repeat and how != "start"), f"{who} runs again, and nobody asked for a redo"
        slot.running_on, slot.decision = self.settled_needs(id), None
        slot.is_run_outdated = slot.is_run_owed_again = False
        self.expected[id] = {"RUNNING"}

    def ended(self, id, outcome):
        slot = self.slots[id]
        ran_on, slot.running_on = slot.running_on, None
        self.expected[id] = {outcome}
        if outcome != "OK":
            for each in filter(self.is_sign_off, self.dependants(id)):  # It may have changed what was signed.
                self._outdate(each, id)
            return
        if sign_off := self.sign_off_of(id):
            slot.signature = self.slots[sign_off].signature
        self._new_result(id, "run", ran_on)
        slot.is_outdated = slot.may_be_stale = slot.is_run_outdated
        slot.is_owed_again = slot.is_run_owed_again
        self.expected[id] |= ({"STALE"} if slot.is_outdated else set()) | (UNTAKEN if slot.is_owed_again else set())

    def _new_result(self, id, work, ran_on):
        slot = self.slots[id]
        is_replacement = slot.is_outdated if self.is_sign_off(id) else slot.was_settled
        for each in self.dependants(id):
            self.slots[each].may_be_stale |= slot.was_settled or bool(self.slots[each].works)
            if is_replacement and not (self.is_sign_off(id) and self.slots[each].is_kept_knowingly):
                self._outdate(each, id)
            self.slots[each].is_kept_knowingly = False
        if slot.goes_downstream:
            self._owe_downstream(id)
        slot.works.append(work)
        slot.ran_on = ran_on
        slot.is_outdated = slot.may_be_stale = slot.goes_downstream = slot.is_owed_again = False

    def _outdate(self, id, need):
        slot = self.slots[id]
        slot.may_be_stale = True
        slot.is_outdated |= bool(slot.works) and need in slot.ran_on
        slot.is_run_outdated |= need in (slot.running_on or ())

    def _owe_downstream(self, id):
        for each in self.downstream(id):
            self._ask_again(each)
        for each in self.dependants(id):
            if self.slots[each].outcome in ("OK", "STALE") and id in self.slots[each].ran_on:
                self.expected[each] = UNTAKEN

    def _ask_again(self, id):
        for each in filter(None, [id, self.sign_off_of(id)]):
            self.slots[each].is_owed_again = self.slots[each].is_run_owed_again = True

    # People.

    def redo_asked(self, id, with_downstream):
        slot = self.slots[id]
        assert slot.works, f"{id[0]} of {id[1]} is redone, but has never been OK"
        if not (self.is_sign_off(id) or self.sign_off_of(id)):
            slot.goes_downstream = with_downstream
            return
        self._ask_again(id)
        if with_downstream:
            self._owe_downstream(id)
        signed = self.sign_off_of(id) or id
        self.slots[signed].signature, slot.decision = None, None
        self.expected[id] = UNTAKEN

    def done(self, id):
        slot = self.slots[id]
        if self.is_sign_off(id):
            assert not self.is_held(id), f"{id[0]} of {id[1]} is signed before its needs are settled"
            self.signatures += 1
            slot.signature = self.signatures
        self._note_decision(slot, "done")
        self._new_result(id, "done", self.settled_needs(id))
        self.expected[id] = {"OK"}

    def waived(self, id):
        slot = self.slots[id]
        if self.is_sign_off(id) and slot.outcome not in GIVEN_UP:
            self._note_decision(slot, "waive")
            slot.signature, self.expected[id] = None, {"WAIVED"}
        elif slot.outcome not in SETTLED:
            self._keep(slot, "waive")
            slot.is_kept_knowingly = any(self.is_sign_off(e) and self.slots[e].is_outdated for e in self.needs(id))
            self.expected[id] = {"OK" if slot.works else "WAIVED"}

    def _keep(self, slot, decision):
        self._note_decision(slot, decision)
        slot.is_outdated = slot.goes_downstream = False

    def _note_decision(self, slot, decision):
        slot.decision, slot.before_decision = decision, (slot.ran_on, slot.is_outdated)

    def undone(self, id):
        slot = self.slots[id]
        assert slot.decision, f"{id[0]} of {id[1]} had no decision to take back"
        if slot.decision == "done":
            slot.works.pop()
        if self.is_sign_off(id):
            slot.signature = None
        slot.decision, (slot.ran_on, was_outdated) = None, slot.before_decision
        slot.is_outdated |= was_outdated
        self.expected[id] = {*OPEN, "STALE", *(UNTAKEN if self.is_sign_off(id) else ())}
        for each in self.downstream(id):  # With what was given up with it.
            other = self.slots[each]
            if not other.decision and (other.outcome in GIVEN_UP or (other.outcome == "OK" and other.is_owed_again)):
                self.expected[each] = {other.outcome, *OPEN, "STALE", *UNTAKEN}

    def refused(self, command, id, error):
        slot, behind = self.slots[id], self.downstream(id) if self.is_sign_off(id) else ()
        is_in_use = any(self.slots[each].outcome == "RUNNING" for each in behind)
        reasons = {
            "redo": not slot.works or self.may_be_held(id),
            "start": slot.works or self.may_be_held(id),
            "retry": self.may_be_held(id),
            "done": slot.outcome == "OK" or self.may_be_held(id),
            "waive": is_in_use,
            "undo": not slot.decision or slot.outcome not in SETTLED or is_in_use,
        }
        assert reasons[command] or slot.outcome == "RUNNING", f"`{command}` of {id} was refused for no reason: {error}"
