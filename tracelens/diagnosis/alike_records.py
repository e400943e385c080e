"""Most records that a signature reads say what an earlier one said, of another process or job. They are copied."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from tracelens.diagnosis.observations import Facts, Observation
from tracelens.parsers.signatures import Match, SignalRole, Signature

# The groups whose first number says whose a line is, and nothing of what happened.
_WHOSE = ("pid", "sender", "job")
_NUMBER = re.compile(r"\d+")
_MOST_SHAPES = 5000
# A shape with more wordings than this has a size or an address in it, and its records are observed one by one.
_MOST_WORDINGS = 32


@dataclass(slots=True)
class _Model:
    seen: Observation
    own: list[tuple[str, slice]]  # its groups that are in _WHOSE
    has_job: bool

    def copy(self, facts: Facts, message: str) -> Observation | None:
        row, line, _, (host, _), time, instant, _, _, writer_pid, jobs, _ = facts
        seen, like = self.seen, self.seen.match
        values = dict(like.values)
        for name, place in self.own:
            values[name] = message[place]
        pid = like.pid and int(values["pid"])
        sender = like.sender and int(values["sender"])
        job = like.job and values["job"]
        if pid == 0 or sender == 0 or len(jobs) != self.has_job or (job and not job.startswith(jobs[0])):
            return None
        match = Match(
            like.signature,
            message,
            like.position,
            like.end,
            values,
            pid,
            sender,
            like.program,
            job,
            None,
            like.signal_role,
            like.signal,
            like.exit_code,
            like.is_failure,
            like.explanation,
        )
        return Observation(
            match,
            seen.verdict,
            row,
            line,
            line + seen.last_line - seen.line,
            time,
            instant,
            seen.is_text,
            seen.host and host,
            seen.failed_host and host,
            seen.pid and (pid or writer_pid),
            seen.program,
            jobs,
            seen.daemon,
            writer_pid,
            seen.step,
            None,
            sender or (writer_pid if like.signal_role is SignalRole.SENT else None),
            seen.is_second_hand,
        )


class AlikeRecords:
    """For the records of one log."""

    def __init__(self) -> None:
        # By a shape: what gives the numbers that matter in a message, and the model for each set of them.
        self._shapes: dict[Hashable, tuple[Callable[[str], object], dict[object, _Model]] | None] = {}

    def copy(self, key: Hashable, facts: Facts, message: str) -> Observation | None:
        """`key` is from key_of."""
        known = self._shapes.get(key)
        model = known and known[1].get(known[0](message))
        return model.copy(facts, message) if model else None

    def note(self, key: Hashable, facts: Facts, seen: Observation) -> None:
        """Of the only observation of a record that could not be copied."""
        known, match = self._shapes.get(key, ()), seen.match
        if known is None or len(self._shapes) > _MOST_SHAPES:
            return
        own = own_groups(match) if _may_be_copied(facts, seen) else None
        if own is None or (known and len(known[1]) > _MOST_WORDINGS):
            self._shapes[key] = None
            return
        known = self._shapes[key] = known or (_other_numbers(match, own), {})
        known[1].setdefault(known[0](match.text), _Model(seen, own, bool(seen.jobs)))


def key_of(facts: Facts, shape: bytes, signatures: Sequence[Signature]) -> Hashable:
    """With all else about a record that its observation may depend on."""
    return shape, signatures, facts[3][1], facts[3][0] is None, facts[8] is None, facts[10]


def _may_be_copied(facts: Facts, seen: Observation) -> bool:
    match, jobs = seen.match, facts[9]
    is_of_its_record = seen.jobs == jobs and len(jobs) < 2 and (match.job is None or bool(jobs))
    is_plain = not (match.host or match.signature.site_regex or "other_clock" in match.values)
    return is_of_its_record and is_plain and seen.rank is None and not seen.ranks


def own_groups(match: Match) -> list[tuple[str, slice]] | None:
    found = match.signature.regex.match(match.text, match.position)
    names = [name for name in _WHOSE if name in match.values]
    if found is None or ("pid" in names and not match.pid) or ("sender" in names and not match.sender):
        return None
    own = [(name, slice(*found.span(name))) for name in names]
    # Another group around one of them would keep the model's number.
    others = [found.span(name) for name in match.values if name not in names and name in found.re.groupindex]
    return None if any(start < at.stop and at.start < end for start, end in others for _, at in own) else own


def _other_numbers(match: Match, own: list[tuple[str, slice]]) -> Callable[[str], object]:
    """All of them count, since another signature might read the line if one of them were different."""
    starts = {at.start for _, at in own}
    numbers = _NUMBER.finditer(match.text)
    return itemgetter(slice(0), *(slice(*each.span()) for each in numbers if each.start() not in starts))
