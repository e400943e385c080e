"""Plays one job's entries through, and makes its row of them and of its incidents."""

from collections.abc import Iterator, Sequence

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.history import verdicts
from tracelens.diagnosis.history.accounts import Account, accounts_of, wording_of
from tracelens.diagnosis.history.entry import Entry, hosts_in
from tracelens.diagnosis.history.job import Job
from tracelens.diagnosis.history.lives import Lives
from tracelens.diagnosis.incidents import Incident, first_known, without_short_twins
from tracelens.parsers.history import UNFINISHED, JobState, JobStep
from tracelens.parsers.signals import identify
from tracelens.timeline.corpus import Corpus


class Player:
    def __init__(self, corpus: Corpus, lives: Lives) -> None:
        self._corpus, self._lives = corpus, lives
        named = (model for model in lives.entries.models if "uid" in model.fields and "user" in model.fields)
        in_time = sorted(named, key=lambda model: (model.instant is None, model.instant or 0))
        self._names = {"0": "root"} | {model.fields["uid"]: model.fields["user"] for model in in_time}

    def play(self, life: int) -> tuple[Job, list[Entry], list[Account]]:
        lives = self._lives
        entries = lives.entries.made(lives.entries_of(life))
        accounts = accounts_of(entries)
        best = accounts[0]
        starts = [entry for entry in entries if wording_of(entry).step is JobStep.STARTED]
        incident = verdicts.deciding_incident(lives.incidents_of(life), starts[-1].instant if starts else None)
        state = verdicts.final_state(best, incident)
        ended = [] if state in UNFINISHED else [account for account in accounts if account.has_ended]
        exit_code, signal = self._ending(ended, state, incident)
        attempts = max(account.attempts for account in accounts) or (0 if _never_ran(entries, state) else None)

        def fact(name: str, of_incident: str | None = None) -> str | None:
            stated = first_known(entry.fields.get(name) for entry in reversed(entries))
            return stated or (incident.job_fact(of_incident) if incident and of_incident and not entries else None)

        uid = fact("uid")
        job = Job(
            ids=lives.several_ids.get(life) or (lives.entries.codes.text(int(lives.ids[life])),),
            array=lives.arrays.get(life),
            user=fact("user", "owner") or self._names.get(uid or "", uid),
            uid=uid,
            stopped_by=self._names.get(best.by or "", best.by),
            name=fact("name", "job_name"),
            hosts=tuple(without_short_twins(list(dict.fromkeys(_hosts(accounts, entries, incident))))),
            start=None if attempts == 0 else first_known(account.start for account in accounts),
            end=first_known(account.end for account in ended),
            state=state,
            exit_code=exit_code,
            signal=signal,
            attempts=attempts,
            incident=incident,
            verdict=verdicts.verdict(state, best, incident, (exit_code, signal), attempts, self._names),
            outputs=in_order(lives.outputs.get(life, ()), incident),
            place=best.last.row if best.last else next(iter(lives.rows(life)), None),
            lives=lives,
            life=life,
            until=self._corpus.span[1] if state in UNFINISHED else None,
        )
        return job, entries, accounts

    def _ending(
        self, accounts: Sequence[Account], state: JobState | None, incident: Incident | None
    ) -> tuple[int | None, str | None]:
        """The exit code and the signal."""
        for account in accounts:
            if account.ending and account.last:
                number, code = account.ending.signal_number, account.ending.exit_code
                signal = identify(None, number, self._corpus.platform(account.last.row.stream)) if number else None
                # A job that was stopped has no exit code, and its record says 0.
                if code == 0 and state is not JobState.COMPLETED:
                    code = None
                return code, signal.name if signal else None
        if state is JobState.COMPLETED:
            return 0, None
        if incident and not accounts and state and state not in UNFINISHED:
            return None, incident.signal
        return None, None


def in_order(outputs: Sequence[BundleFile], incident: Incident | None) -> tuple[BundleFile, ...]:
    """The one that tells why it failed comes first."""
    return tuple(sorted(outputs, key=lambda file: not incident or file.name != incident.lead.file))


def _never_ran(entries: Sequence[Entry], state: JobState | None) -> bool:
    """Its submission is in the logs, so its start would be too."""
    is_submitted = any(wording_of(entry).step is JobStep.SUBMITTED for entry in entries)
    return is_submitted and state in (JobState.PENDING, JobState.HELD, JobState.CANCELLED)


def _hosts(accounts: Sequence[Account], entries: Sequence[Entry], incident: Incident | None) -> Iterator[str]:
    if nodes := first_known(account.nodes for account in accounts):
        yield from hosts_in(nodes)
        return
    writers = (entry.row.stream.writer(entry.row.number)[0] for entry in entries if wording_of(entry).is_on_its_node)
    yield from filter(None, writers)
    if incident and not entries:
        yield from incident.hosts
