"""Every drill, by name. Each asserts what must hold, and returns a line on what it did."""

from collections.abc import Callable

from benchmarks.drill import decoding, folders, kills, peers, storage, timekeeping
from benchmarks.drill.stage import Stage

DRILLS: dict[str, Callable[[Stage], str]] = {
    drill.__name__: drill
    for drill in (
        kills.random_kills,
        storage.full_disk,
        storage.locked_journal,
        storage.corrupt_journal,
        folders.unmounted_share,
        folders.hung_share,
        folders.lost_permissions,
        folders.churn_and_link_loops,
        timekeeping.clock_jumps,
        timekeeping.laptop_sleep,
        peers.dead_notifier_broker_and_camera,
        decoding.mutated_files,
        decoding.dead_and_hung_decoder,
    )
}
