"""Where no signature knows why a job or daemon failed, quotes what it said."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from tracelens.bundle.files import BundleFile
from tracelens.diagnosis.entities import Entities
from tracelens.diagnosis.failures import Context, Failure, with_effects
from tracelens.diagnosis.observations import Observation, instant_of
from tracelens.diagnosis.passages import Passage, Passages
from tracelens.diagnosis.repeats import Repeat
from tracelens.index.stream import Stream
from tracelens.parsers.failures import quoting
from tracelens.parsers.failures.by_words import shown_by
from tracelens.parsers.failures.rules import ContextRule
from tracelens.parsers.failures.vocabulary import Confidence, Entity, Role, Verdict
from tracelens.parsers.labels import rank_in_label
from tracelens.parsers.last_words.choosing import Quotation, goes_on, last_words, shape_of
from tracelens.parsers.last_words.forms import VAGUE, Strength
from tracelens.parsers.signatures import Match
from tracelens.parsers.text import ZEROS, shortened

# The least score of a complaint. A line that its writer marks as an error has 3, and one with "failed" in it 2.
_AFTER_A_FAILURE = 1.6
_MARKED = 2.9
_ANYWHERE_IN_A_REPORT = 1.0
# So many lines of its own after a complaint show that a program went on.
_WENT_ON = 8
_JUST_BEFORE = 10
_GOOD_RUNS_READ = 20


def _place(seen: Observation) -> tuple[int, int]:
    return seen.line, seen.row.number


def _explains_its_files(failure: Failure) -> bool:
    is_a_sure_reason = failure.role is Role.REASON and failure.confidence is not Confidence.POSSIBLE
    return failure.type.entity is Entity.NODE or (is_a_sure_reason and not failure.type.is_sent)


@lru_cache(maxsize=1024)
def _is_vague(reason: str) -> bool:
    return VAGUE.search(reason) is not None


def _waited_long(failure: Failure) -> bool:
    return failure.type.bystanders is not None and failure.type.bystanders.waited_long


def _on_other_ranks(passage: Passage, at: int) -> Iterator[Repeat]:
    own, shape = passage.rows[at], shape_of(passage.lines[at].text)
    for row, line in zip(passage.rows, passage.lines, strict=True):
        if row.stream is own.stream and row != own and shape_of(line.text) == shape:
            yield Repeat(row.number, rank_in_label(row.stream.text(row.number)))


class LastWords:
    def __init__(self, failures: Sequence[Failure], entities: Entities) -> None:
        self._entities, self._corpus = entities, entities.corpus
        self._known = entities.corpus.catalog.reason_words
        self._passages = Passages(entities.corpus, entities.observations)
        self._roots = [failure for failure in failures if failure.cause is None]
        self._failures = list(failures)
        self._quoted: set[Stream] = set()

    @cached_property
    def _explained(self) -> set[BundleFile]:
        return {file for each in self._failures if _explains_its_files(each) for file in each.subject.lines}

    @cached_property
    def _lines_by_file(self) -> dict[BundleFile, list[Observation]]:
        by_file = defaultdict(list)
        for failure in self._failures:
            for seen in failure.observations:
                by_file[seen.row.stream.file].append(seen)
        return by_file

    @cached_property
    def _told(self) -> set[Stream]:
        return self._quoted.union(seen.row.stream for failure in self._failures for seen in failure.observations)

    def for_known_failures(self) -> list[Failure]:
        """Each new failure is the cause of a way out or an echo that had none."""
        found: dict[object, Failure] = {}
        for root in self._roots:
            if root.role is Role.REASON:
                if root.subject.text_files:
                    self._note_what_it_said_before(root)
                self._note_the_error_behind(root)
            elif root.type.entity is Entity.NODE:
                self._note_what_it_said_before(root)
            elif (self._passages.texts or not root.subject.jobs) and (words := self._words_for(root)):
                failure = found.setdefault(words.row, Failure.of([words], self._entities.subject_of(words)))
                root.cause, root.rule = failure, quoting.WAY_OUT_RULE
                failure.effects.append(root)
        self._quoted.update(failure.lead.row.stream for failure in found.values())
        if found:
            self._explained.update(file for failure in found.values() for file in failure.subject.lines)
        return list(found.values())

    def _passages_of(self, root: Failure) -> Iterator[Passage]:
        lines = [seen for failure in with_effects(root) for seen in failure.observations]
        first_in_file: dict[BundleFile, Observation] = {}
        for seen in sorted(lines, key=_place):
            if seen.is_text:
                first_in_file.setdefault(seen.row.stream.file, seen)
        yield from (self._passages.around(file, seen.row) for file, seen in first_in_file.items())
        for job in root.subject.jobs:
            outputs = self._passages.outputs.get(job, ())
            yield from (self._passages.around(file, None) for file in outputs if file not in first_in_file)
        if not root.subject.jobs and root.is_a_daemons:
            yield from self._passages.of_daemon(root.subject)

    def _best_of(self, passage: Passage, root: Failure) -> Quotation | None:
        # A signal from outside or a long wait needs no words, so only a marked error just before it counts.
        needs_no_words = root.type.is_sent or _waited_long(root)
        return last_words(
            passage.lines,
            passage.end,
            _MARKED if needs_no_words else _AFTER_A_FAILURE,
            self._in_good_runs,
            is_report=passage.is_report,
            takes_an_ending=not needs_no_words,
        )

    def _words_for(self, root: Failure) -> Observation | None:
        passages = [passage for passage in self._passages_of(root) if passage.lines]
        # A report is about one thing, so a reason that is known goes before any guess.
        if any(passage.is_report and passage.rows[0].stream.file in self._explained for passage in passages):
            return None
        choices = [(quotation, passage) for passage in passages if (quotation := self._best_of(passage, root))]
        if choices:
            quotation, passage = max(choices, key=lambda choice: choice[0].strength)
            if _waited_long(root) and not self._names_a_reason(quotation):
                self._add_context(root, passage, quotation, quoting.SAID_BEFORE, quoting.SAID_BEFORE_RULE)
                return None
            return self._observation(
                passage, quotation, quoting.verdict_on_words(quotation, root.type, self._known), root
            )
        if not root.type.bystanders:
            self._note_the_last_line(root, passages)
        return None

    def _names_a_reason(self, quotation: Quotation) -> bool:
        shown = shown_by(quotation.text, self._known)
        return shown.role is Role.REASON if shown else quotation.strength is Strength.FATAL

    def _note_the_last_line(self, root: Failure, passages: Sequence[Passage]) -> None:
        for passage in (passage for passage in passages if passage.rows[0].stream.job_of_output):
            own = [at for at in range(passage.end) if not passage.lines[at].is_taken]
            if own:
                last = Quotation(own[-1], own[-1], shortened(passage.lines[own[-1]].text.strip(), 120), Strength.ENDING)
                self._add_context(root, passage, last, quoting.END_OF_OUTPUT, quoting.END_OF_OUTPUT_RULE)
                return

    def _note_what_it_said_before(self, root: Failure) -> None:
        """A fault often comes of carrying on after an error."""
        may_follow_an_error = root.role is Role.ECHO if root.type.entity is Entity.NODE else root.type.needs_stack
        is_in_an_output = not self._passages.texts.keys().isdisjoint(root.subject.text_files)
        if may_follow_an_error and is_in_an_output and (first := min(root.observations, key=_place)).is_text:
            passage = self._passages.just_above(first.row, _JUST_BEFORE)
            # A stack with no signal was printed on purpose, after the line that says why.
            least = _MARKED if any(seen.signal for seen in root.observations) else _AFTER_A_FAILURE
            quotation = last_words(
                passage.lines,
                passage.end,
                least,
                self._in_good_runs,
                is_report=passage.is_report,
                takes_an_ending=False,
            )
            if quotation:
                self._add_context(root, passage, quotation, quoting.SAID_BEFORE, quoting.SAID_BEFORE_RULE)

    def _note_the_error_behind(self, root: Failure) -> None:
        """A daemon's "cannot initialize" comes after the error that says why."""
        if not root.context and (reason := root.lead.match.values.get("reason")) and _is_vague(reason.translate(ZEROS)):
            above = [self._passages.just_above(root.lead.row, _JUST_BEFORE)] if root.lead.is_text else []
            for passage in above or self._passages.of_daemon(root.subject):
                quotation = last_words(
                    passage.lines, passage.end, _MARKED, is_report=passage.is_report, takes_an_ending=False
                )
                if quotation and passage.end - quotation.last <= _JUST_BEFORE:
                    self._add_context(root, passage, quotation, quoting.SAID_BEFORE, quoting.ERROR_BEHIND_RULE)
                    return

    def _add_context(
        self, root: Failure, passage: Passage, quotation: Quotation, verdict: Verdict, rule: ContextRule
    ) -> None:
        root.context.append(Context(self._observation(passage, quotation, verdict, root), rule))

    def for_unknown_ends(self) -> list[Failure]:
        """Of the outputs that end on a complaint, and the reports that quote one, with no reason known."""
        unexplained = (file for file in self._passages.texts if file not in self._explained)
        observations = list(filter(None, map(self._words_at_the_end, unexplained)))
        if not observations:
            observations += self._error_that_ends_a_pasted_log()
        return [Failure.of([seen], self._entities.subject_of(seen)) for seen in observations]

    def _words_at_the_end(self, file: BundleFile) -> Observation | None:
        stop = min(self._lines_by_file[file], key=_place).row if file in self._lines_by_file else None
        passage = self._passages.around(file, stop) if self._passages.may_complain(file) else None
        if passage is None or not passage.lines:
            return None
        if passage.is_report and stop is None:
            # Its first paste is what the report is about.
            quotation = last_words(passage.lines, len(passage.lines) + 1000, _ANYWHERE_IN_A_REPORT, is_report=True)
        else:
            own = passage.lines[: passage.end]
            quotation = last_words(
                own, len(own), _MARKED, self._in_good_runs, is_report=passage.is_report, takes_an_ending=stop is None
            )
            if quotation and goes_on(own, quotation, _WENT_ON):
                return None
        if quotation is None:
            return None
        return self._observation(passage, quotation, quoting.verdict_on_words(quotation, None, self._known), None)

    def _error_that_ends_a_pasted_log(self) -> Iterator[Observation]:
        """One who opens a few lines of a log means those lines."""
        for passage in self._passages.pasted_logs():
            is_untold = passage.is_report and passage.rows[0].stream not in self._told
            if not is_untold and (self._explained or self._roots):
                continue
            # One who also asks for help has a failure, however it is worded and wherever it stands.
            least = _AFTER_A_FAILURE if passage.is_report and not self._roots else _MARKED
            quotation = last_words(passage.lines, passage.end, least, is_report=True)
            if quotation is None or not self._is_meant(passage, quotation):
                continue
            if passage.is_report or not goes_on(passage.lines, quotation, _WENT_ON):
                verdict = quoting.verdict_on_words(quotation, None, self._known, is_daemon=True)
                yield self._observation(passage, quotation, verdict, None)
                return

    def _is_meant(self, passage: Passage, quotation: Quotation) -> bool:
        """A system log is full of the errors of programs that have nothing to do with jobs."""
        stream, row = passage.rows[quotation.first]
        daemon = stream.writer(row)[1]
        return daemon in (None, passage.daemon) or self._corpus.catalog.system_of_daemon(daemon or "") is not None

    @cached_property
    def _shapes_in_good_runs(self) -> frozenset[str]:
        failed_jobs = {job for failure in self._failures for job in failure.subject.jobs}
        outputs = (files for job, files in self._passages.outputs.items() if job not in failed_jobs)
        shapes: set[str] = set()
        for files in islice(outputs, _GOOD_RUNS_READ):
            for passage in (self._passages.around(file, None) for file in files):
                quotation = last_words(passage.lines, passage.end, _MARKED)
                # An output that ends on a complaint may be of a job whose failure no log here records.
                if quotation is None or goes_on(passage.lines, quotation, _WENT_ON):
                    shapes.update(shape_of(line.text) for line in passage.lines)
        return frozenset(shapes)

    def _in_good_runs(self) -> frozenset[str]:
        return self._shapes_in_good_runs

    def _observation(
        self, passage: Passage, quotation: Quotation, verdict: Verdict, root: Failure | None
    ) -> Observation:
        row = passage.rows[quotation.first]
        stream, event = row.stream, row.stream.event(row.number)
        quoted = passage.lines[quotation.first : quotation.last + 1]
        job = stream.job_of_output or self._corpus.catalog.job_names.of_script(quoted[0].text)
        is_text = passage.daemon is None
        host = None if job else stream.writer(row.number)[0]
        rank = rank_in_label(stream.text(row.number)) if is_text else None
        text = "\n".join(line.text for line in quoted)
        match = Match(
            quoting.LAST_WORDS,
            text=text,
            end=len(text),
            exit_code=root.lead.match.exit_code if root and not root.lead.signal else None,
            values={"reason": quotation.text},
        )
        return Observation(
            match=match,
            verdict=verdict,
            row=row,
            line=quoted[0].number,
            last_line=quoted[-1].number,
            time=event.time if event else None,
            instant=instant_of(row),
            is_text=is_text,
            daemon=passage.daemon,
            host=host,
            failed_host=host,
            pid=event.pid if event and not is_text else None,
            program=passage.daemon,
            jobs=(job,) if job else root.lead.jobs if root else self._entities.jobs_of_text(stream.file),
            rank=rank,
            repeats=() if rank is None else tuple(_on_other_ranks(passage, quotation.first)),
        )
