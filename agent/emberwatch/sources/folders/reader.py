"""One waiting file's way to the journal, with patience for files that are not whole yet."""

import hashlib
import logging
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from emberwatch.errors import EmberwatchError
from emberwatch.journal.records import FileFacts, Sighting
from emberwatch.pictures.files import Kind, kind_of
from emberwatch.pictures.limits import MAX_FILE_BYTES
from emberwatch.sources.folders.failure import Failure
from emberwatch.sources.folders.inbox import Arrival, Inbox, Lane
from emberwatch.sources.folders.ledger import Ledger
from emberwatch.sources.folders.patience import NO_ANSWER, NO_VERDICT, Patience
from emberwatch.sources.folders.roles import Finding, Judge, Recorder
from emberwatch.sources.folders.stamp import Stamp
from emberwatch.verdicts import Judgement, Verdict

log = logging.getLogger(__name__)

VIDEO_SETTLE_SECONDS = 1.0

# All folders' backlogs and second looks together get one core, and the memory for one picture.
_BACKGROUND = threading.Lock()


@dataclass(frozen=True)
class Reader:
    """Shared by a folder's threads. `unsee` has a file found again by the next survey."""

    judge: Judge
    recorder: Recorder
    ledger: Ledger
    inbox: Inbox
    patience: Patience
    unsee: Callable[[str], None]
    _restless: set[str] = field(default_factory=set)

    def serve(self, lane: Lane) -> None:
        """Judge a lane's files until the inbox closes."""
        if lane is Lane.SECOND_LOOK:
            self._resume_second_looks()
        while arrival := self.inbox.take(lane):
            try:
                self._read(arrival)
            except Exception as error:
                if not self.inbox.closed:
                    self._could_not_read(arrival, error)
            if not self.inbox.holds(lane):
                self._lane_drained(arrival)

    def _resume_second_looks(self) -> None:
        if Verdict.CLEAR in self.judge.verdicts:
            for path in self.ledger.owed_second_looks():
                self.inbox.put_back(Arrival(path, Lane.SECOND_LOOK, backlog=True))

    def _lane_drained(self, last: Arrival) -> None:
        if last.backlog and not self.inbox.holds(Lane.BACKLOG):
            self.recorder.journal.finish_backlog(self.ledger.source)
        if last.lane is Lane.SECOND_LOOK:
            self._resume_second_looks()

    def _read(self, arrival: Arrival) -> None:
        with self.patience.waiting(NO_ANSWER):
            file = self._file_to_judge(arrival)
        if file and arrival.lane is Lane.SECOND_LOOK:
            self._look_again(arrival, file)
        elif file:
            self._look(arrival, file)
        elif arrival.lane is Lane.SECOND_LOOK:
            self.ledger.skip_second_look(arrival.path)

    def _file_to_judge(self, arrival: Arrival) -> FileFacts | None:
        path = Path(arrival.path)
        stamp = Stamp.of(path.stat())
        with path.open("rb") as content:
            kind = kind_of(path)
            if kind not in self.judge.kinds:
                return None
            if (kind is Kind.VIDEO or arrival.lane is Lane.VIDEO) and stamp != arrival.stamp:
                lane = Lane.VIDEO if kind is Kind.VIDEO else Lane.FRESH
                self.inbox.put_back(replace(arrival, lane=lane, stamp=stamp), VIDEO_SETTLE_SECONDS)
                return None
            file = FileFacts(arrival.path, stamp.size, stamp.mtime_ns, self._hash(content))
        return file if arrival.lane is Lane.SECOND_LOOK or self._is_news(arrival, file) else None

    def _hash(self, content: BinaryIO) -> str:
        """Of no more than the largest picture, so that a huge file is refused quickly."""
        digest = hashlib.sha256()
        while content.tell() < MAX_FILE_BYTES and (block := content.read(1 << 18)):
            digest.update(block)
            self.patience.renew()
        return digest.hexdigest()[:32]

    def _is_news(self, arrival: Arrival, file: FileFacts) -> bool:
        """False if this very file has been judged, here or under another name."""
        earlier = self.ledger.picture_of(file)
        if not self.ledger.is_judged(earlier):
            earlier = self.ledger.follow_rename(file)
        elif not arrival.returned:
            return False
        # One that did not alarm is simply judged again: it may still be owed a second look.
        if not (earlier and earlier.verdict and earlier.verdict.alarms):
            return True
        self.recorder.retell(replace(earlier, path=file.path))
        return False

    def _look(self, arrival: Arrival, file: FileFacts) -> None:
        failure = arrival.failure
        if failure and failure.content == file.content_hash and not failure.is_due_for_report:
            return self._retry(arrival, failure)
        finding = self._judged(arrival)
        judgement = finding.judgement
        if self._is_outdated(file, judgement):
            return self.unsee(file.path)
        if judgement.verdict is Verdict.UNREADABLE:
            return self._fail(arrival, file, judgement)
        self._record(arrival, file, finding)
        if judgement.wants_second_look:
            self.inbox.put_back(Arrival(file.path, Lane.SECOND_LOOK, arrival.backlog))
        return None

    def _look_again(self, arrival: Arrival, file: FileFacts) -> None:
        if not self.ledger.picture_of(file):
            return self.ledger.skip_second_look(file.path)
        judgement = replace(self._judged(arrival).judgement, wants_second_look=False)
        if judgement.verdict is Verdict.UNREADABLE:
            raise EmberwatchError(judgement.error)
        if judgement.verdict.alarms or not self._has_changed(file):
            self._record(arrival, file, Finding(judgement))
        return None

    def _judged(self, arrival: Arrival) -> Finding:
        path, lane = Path(arrival.path), arrival.lane
        if lane is Lane.VIDEO:
            return self.judge.judge(path, lane)
        turn = nullcontext() if lane is Lane.FRESH else _BACKGROUND
        with turn, self.patience.waiting(NO_VERDICT):
            return self.judge.judge(path, lane)

    def _is_outdated(self, file: FileFacts, judgement: Judgement) -> bool:
        """A file that changed meanwhile is judged anew, unless it does so time after time."""
        if not self._has_changed(file):
            self._restless.discard(file.path)
            return False
        if judgement.verdict is Verdict.UNREADABLE:
            return True
        first_time = file.path not in self._restless
        self._restless.add(file.path)
        return first_time

    def _has_changed(self, file: FileFacts) -> bool:
        with self.patience.waiting(NO_ANSWER), suppress(FileNotFoundError):
            return Stamp.of(Path(file.path).stat())[:2] != (file.size, file.mtime_ns)
        return False

    def _record(self, arrival: Arrival, file: FileFacts, finding: Finding) -> None:
        judgement, leaf = finding
        sighting = Sighting(self.ledger.source, judgement, file, arrival.backlog, leaf)
        # Once stopped, the journal may be closed. The file is found again at the next start.
        if not self.inbox.closed:
            self.recorder.record(sighting, second_look=arrival.lane is Lane.SECOND_LOOK)

    def _could_not_read(self, arrival: Arrival, error: Exception) -> None:
        """Whatever went wrong, even a bug, the file is tried again and reported if it lasts."""
        if not (arrival.failure or isinstance(error, OSError | EmberwatchError)):
            log.exception("%a could not be judged", arrival.path)
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        judgement = Judgement(Verdict.UNREADABLE, error=f"cannot be read: {cause}", unfinished=True)
        if arrival.lane is Lane.SECOND_LOOK:
            return self._fail_second_look(arrival, judgement)
        try:
            with self.patience.waiting(NO_ANSWER):
                stamp = Stamp.of(Path(arrival.path).stat())
                wanted = kind_of(arrival.path) in self.judge.kinds
        except OSError:
            return self.unsee(arrival.path)
        file = FileFacts(arrival.path, stamp.size, stamp.mtime_ns)
        return self._fail(arrival, file, judgement, silently=not wanted)

    def _fail(
        self, arrival: Arrival, file: FileFacts, judgement: Judgement, silently: bool = False
    ) -> None:
        failure = arrival.failure
        if not failure or failure.content != file.content_hash:
            reported = self.ledger.needs_no_report(file)
            failure = Failure(judgement, file.content_hash, reported=reported)
        if failure.is_due_for_report:
            if not silently:
                self._record(arrival, file, Finding(judgement))
            failure = replace(failure, reported=True)
        self._retry(arrival, failure)

    def _fail_second_look(self, arrival: Arrival, judgement: Judgement) -> None:
        failure = arrival.failure or Failure(judgement, None)
        if failure.is_due_for_report:
            log.warning("%a gets no second look: %s", arrival.path, judgement.error)
            self.ledger.skip_second_look(arrival.path)
        else:
            self._retry(arrival, failure)

    def _retry(self, arrival: Arrival, failure: Failure) -> None:
        if (delay := failure.retry_delay) is not None:
            self.inbox.put_back(replace(arrival, failure=failure), delay)
