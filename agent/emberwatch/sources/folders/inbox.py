"""The files that wait to be judged, and the order in which they are taken."""

import heapq
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import count

from emberwatch.sources.folders.failure import Failure
from emberwatch.sources.folders.stamp import Stamp

# Up to this many new files are taken in order. With more, the newest goes first.
SHORT_QUEUE = 10
# With more new files than this, those that have waited a moment count as a backlog.
CROWD, CROWD_SECONDS = 100, 1.0
# A new picture that takes longer than this lets a second reader take the next.
SLOW_SECONDS = 0.5
IN_HAND_SECONDS = 0.05


class Lane(Enum):
    """Each has its own thread, so that no slow job stands in front of a new photo."""

    FRESH = auto()
    BACKLOG = auto()
    VIDEO = auto()
    SECOND_LOOK = auto()


@dataclass(frozen=True, slots=True)
class Arrival:
    """A file to judge. `backlog` stays with it from lane to lane."""

    path: str
    lane: Lane
    backlog: bool = False
    # On the monotonic clock.
    found: float = 0.0
    # It had gone, and was put back.
    returned: bool = False
    # A video waits until it is found with the same stamp twice.
    stamp: Stamp | None = None
    failure: Failure | None = None


class Inbox:
    """One folder's queues. A path waits once: a newer arrival replaces an older one."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lanes: dict[Lane, OrderedDict[str, Arrival]] = {lane: OrderedDict() for lane in Lane}
        self._delayed: dict[str, Arrival] = {}
        self._due: list[tuple[float, int, Arrival]] = []
        self._order = count()
        self._taken: dict[int, tuple[Arrival, float]] = {}
        self._paused = self.closed = False

    def __len__(self) -> int:
        return sum(map(len, self._lanes.values()))

    def put(self, arrivals: Iterable[Arrival]) -> None:
        """Of a backlog, the last is taken first."""
        with self._changed:
            for arrival in arrivals:
                self._withdraw(arrival.path)
                self._lanes[arrival.lane][arrival.path] = arrival
            self._changed.notify_all()

    def put_back(self, arrival: Arrival, delay: float = 0) -> None:
        """Queue a further step for a file, unless a newer version of it is waiting."""
        with self._changed:
            if not any(arrival.path in queue for queue in (self._delayed, *self._lanes.values())):
                self._delayed[arrival.path] = arrival
                heapq.heappush(self._due, (time.monotonic() + delay, next(self._order), arrival))
                self._changed.notify_all()

    def take(self, lane: Lane) -> Arrival | None:
        """The calling thread is done with its last file: wait for the next. None once closed."""
        with self._changed:
            if self._taken.pop(threading.get_ident(), None) and not self._lanes[lane]:
                self._changed.notify_all()
            while not self.closed:
                self._release_due()
                if not self._is_turn_of(lane):
                    self._changed.wait(self._time_to_wait(lane))
                elif self._is_in_hand(arrival := self._pop(lane)):
                    self.put_back(arrival, IN_HAND_SECONDS)
                else:
                    self._taken[threading.get_ident()] = arrival, time.monotonic()
                    return arrival
        return None

    def holds(self, lane: Lane) -> bool:
        return bool(self._lanes[lane])

    def pause(self, paused: bool) -> None:
        """While the folder is offline, its files keep their places."""
        with self._changed:
            if paused != self._paused:
                self._paused = paused
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _withdraw(self, path: str) -> None:
        for queue in (self._delayed, *self._lanes.values()):
            queue.pop(path, None)

    def _release_due(self) -> None:
        while self._due and self._due[0][0] <= time.monotonic():
            arrival = heapq.heappop(self._due)[2]
            if self._delayed.get(arrival.path) is arrival:
                queue = self._lanes[arrival.lane]
                queue[arrival.path] = self._delayed.pop(arrival.path)
                # A retry, or a backlog's next step, goes behind the others.
                if arrival.backlog or arrival.failure:
                    queue.move_to_end(arrival.path, last=False)
                self._changed.notify_all()

    def _is_turn_of(self, lane: Lane) -> bool:
        queue = self._lanes[lane]
        if self._paused or not queue:
            return False
        if lane is Lane.FRESH:
            return not self._is_moving(Lane.FRESH)
        ahead = [] if lane is Lane.VIDEO else [Lane.FRESH]
        if lane is Lane.SECOND_LOOK and next(reversed(queue.values())).backlog:
            ahead.append(Lane.BACKLOG)
        return not any(self.holds(other) or self._is_moving(other) for other in ahead)

    def _is_moving(self, lane: Lane) -> bool:
        since = time.monotonic() - SLOW_SECONDS
        return any(each.lane is lane and start > since for each, start in self._taken.values())

    def _is_in_hand(self, arrival: Arrival) -> bool:
        """Two first looks at one file at the same time would record it twice."""
        firsts = [
            each for each, _ in self._taken.values() if each.lane in (Lane.FRESH, Lane.BACKLOG)
        ]
        return any(each.path == arrival.path for each in firsts)

    def _time_to_wait(self, lane: Lane) -> float | None:
        waits = [self._due[0][0] - time.monotonic()] if self._due else []
        if self.holds(lane) and not self._paused:
            waits.append(SLOW_SECONDS / 2)
        return min(waits, default=None)

    def _pop(self, lane: Lane) -> Arrival:
        queue = self._lanes[lane]
        arrival = queue.popitem(last=lane is not Lane.FRESH or len(queue) > SHORT_QUEUE)[1]
        if lane is Lane.FRESH and len(queue) > CROWD:
            self._turn_crowd_into_backlog(queue)
        return arrival

    def _turn_crowd_into_backlog(self, fresh: OrderedDict[str, Arrival]) -> None:
        before = time.monotonic() - CROWD_SECONDS
        while fresh and next(iter(fresh.values())).found < before:
            path, arrival = fresh.popitem(last=False)
            self._lanes[Lane.BACKLOG][path] = replace(arrival, lane=Lane.BACKLOG, backlog=True)
            self._changed.notify_all()
