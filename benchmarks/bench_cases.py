"""The case base, the user's cases, `similar` and SQL, on usual sizes and on ten times those.

`python -m benchmarks.bench_cases 1000000` times the queries alone, on a journal of that size.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.timing import DATA, Figure, median_ms
from emberwatch import Verdict
from emberwatch.cases.archive import export_cases, import_cases
from emberwatch.cases.records import Reading, UserCase, WholeCase, id_of, write_whole
from emberwatch.cases.search import Index
from emberwatch.cases.shipped import ShippedCases
from emberwatch.cases.user import UserCases
from emberwatch.descriptors.default import DEFAULT_DESCRIPTOR
from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.descriptors.extractor import Matrix
from emberwatch.descriptors.registry import PAPER_DISTANCES, PAPER_EXTRACTORS
from emberwatch.journal.journal import Journal
from emberwatch.query.similar import Searcher
from emberwatch.query.sql import Session

DEFAULT = Descriptor.parse(DEFAULT_DESCRIPTOR)
NAMES = [extractor.name for extractor in DEFAULT.extractors]
NORTH = "(SELECT json_group_array(id) FROM pictures WHERE source = 'north' AND time >= 1000)"


def measure(scratch: Path) -> Iterator[Figure]:
    yield from shipped_base()
    yield from all_36(100_000)
    for count in (1_000, 100_000):
        yield from queries(scratch / f"journal-{count}", count)
    for count in (1_000, 10_000):
        yield from user_cases(scratch / f"cases-{count}", count)


def shipped_base() -> Iterator[Figure]:
    def load() -> None:
        base = ShippedCases()
        for name in NAMES:
            base.matrix(name)

    yield Figure("Shipped case base", ShippedCases().path.stat().st_size / 1e6, "MB", at_most=10)
    yield Figure("Load it for the default descriptor", median_ms(load, 5), "ms", at_most=60)


def all_36(count: int) -> Iterator[Figure]:
    """Each beside brute force, which is the plain formula on every row and a sort."""
    times, brute_times, exact = {}, [], 0
    for name in PAPER_EXTRACTORS:
        matrices, query = {name: like_shipped(name, count)}, {name: like_shipped(name, 1)[0]}
        for distance in PAPER_DISTANCES:
            descriptor = Descriptor.parse(f"{name}/{distance}")
            nearest = partial(Index(descriptor, matrices).nearest, query, 10)
            times[str(descriptor)] = median_ms(nearest, 3)
            start = time.perf_counter()
            expected = descriptor.between(query, matrices).argsort(kind="stable")[:10]
            brute_times.append(1000 * (time.perf_counter() - start))
            exact += np.array_equal(nearest().rows, expected)
    what, slowest = f"10 nearest of {count:,}", max(times, key=times.__getitem__)
    yield Figure(f"{what}, median of the 36", np.median(list(times.values())), "ms", at_most=50)
    yield Figure(f"{what}, slowest ({slowest})", times[slowest], "ms", at_most=50)
    yield Figure(f"{what}, brute force, median of the 36", np.median(brute_times), "ms")
    yield Figure(f"{what}, equal to brute force", exact, "of 36", at_least=36)


def queries(home: Path, count: int) -> Iterator[Figure]:
    fill_journal(home, count)
    what, target = f"{count:,} pictures:", 50 * max(1, count / 100_000)
    ids = cycle(range(1, count, count // 11))
    with Session(home) as session:

        def run(expression: str) -> Callable[[], object]:
            return lambda: list(session.query(f"SELECT {expression}", [next(ids)]))

        yield Figure(f"{what} first SQL knn, loading", once_ms(run("knn(?, 10)")), "ms")
        for name, expression in {
            "knn": "* FROM json_each(knn(?, 10)) n JOIN pictures p ON p.id = n.key",
            "knn, CS/JF": "knn(?, 10, 'CS/JF')",
            "knn, one source since a date": f"knn(?, 10, {NORTH})",
            "within": "within(?, 0.1)",
        }.items():
            yield Figure(f"{what} SQL {name}", median_ms(run(expression), 11), "ms", at_most=target)
        by_distance = run("id FROM pictures ORDER BY distance(?, id) LIMIT 10")
        yield Figure(f"{what} SQL ORDER BY distance", once_ms(by_distance), "ms")
    with closing(Searcher(home)) as searcher:
        tracemalloc.start()
        searcher.similar(1)
        yield Figure(f"{what} memory held", tracemalloc.get_traced_memory()[0] / 1e6, "MB")
        tracemalloc.stop()
        similar_ms = median_ms(lambda: searcher.similar(next(ids)), 11)
        yield Figure(f"{what} Searcher.similar", similar_ms, "ms", at_most=target)
    yield Figure(f"{what} `similar`", command_ms(home, "emberwatch", "similar", photos()[0]), "ms")
    counting = "SELECT count(*) FROM pictures"
    yield Figure(f"{what} `sql`, a count", command_ms(home, "emberwatch", "sql", counting), "ms")
    plugin = command_ms(home, "sqlite_utils", home / "journal.db", "SELECT knn(1, 10)")
    yield Figure(f"{what} `sqlite-utils`, knn", plugin, "ms")


def user_cases(home: Path, count: int) -> Iterator[Figure]:
    cases, what, files = UserCases(home), f"{count:,} user cases:", iter(photos())
    fill_cases(cases, count)
    yield Figure(f"{what} add one", median_ms(lambda: cases.add_file(next(files), "fire"), 5), "ms")
    yield Figure(f"{what} read their vectors", median_ms(lambda: cases.matrices(NAMES), 3), "ms")
    yield Figure(f"{what} `cases list`", command_ms(home, "emberwatch", "cases", "list"), "ms")
    add = command_ms(home, "emberwatch", "cases", "add", next(files), "--label", "fire")
    yield Figure(f"{what} `cases add`", add, "ms")
    stick = home / "team.zip"
    yield Figure(f"{what} export", once_ms(lambda: export_cases(cases, stick)) / 1000, "s")
    cases.revision()
    other = UserCases(home / "other")
    yield Figure(f"{what} import", once_ms(lambda: import_cases(other, stick)) / 1000, "s")
    yield Figure(f"{what} check for changes", 1000 * median_ms(cases.revision, 100), "µs")


def like_shipped(name: str, count: int) -> Matrix:
    """Real vectors, each mixed with a little of another so that they do not repeat."""
    real, random = ShippedCases().matrix(name), np.random.default_rng(count)
    first, second = random.integers(0, len(real), (2, count))
    return (np.float32(0.9) * real[first] + np.float32(0.1) * real[second]).astype(real.dtype)


def fill_journal(home: Path, count: int) -> None:
    with Journal(home) as journal:
        journal.revision()
    matrices = {each: like_shipped(each.name, count) for each in DEFAULT.extractors}
    with closing(sqlite3.connect(journal.path)) as connection, connection:
        connection.executemany(
            "INSERT INTO pictures (source, path, verdict, score, rank, seen, time)"
            " VALUES (?1, ?2, 'clear', 0, 0, ?3, ?3)",
            (
                (("north", "south", "east", "west")[n % 4], f"/card/{n}.jpg", n)
                for n in range(count)
            ),
        )
        connection.executemany(
            "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)",
            (
                (n + 1, each.name, each.version, matrix.dtype.str, matrix[n].tobytes())
                for n in range(count)
                for each, matrix in matrices.items()
            ),
        )


def fill_cases(cases: UserCases, count: int) -> None:
    """One real picture, made distinct by a trailer, as adding so many would take minutes."""
    jpeg = cases.jpeg(cases.add_file(photos()[-1], "clear").id)
    matrices = {each: like_shipped(each.name, count) for each in DEFAULT.extractors}
    with cases.store.changing() as connection:
        for n in range(count):
            copy = jpeg + str(n).encode()
            case = UserCase(id_of(copy), Verdict.CLEAR, f"/card/{n}.jpg", "", datetime.now(UTC))
            readings = {e.name: Reading(e.version, matrix[n]) for e, matrix in matrices.items()}
            write_whole(connection, WholeCase(case, copy, readings))


def photos() -> list[Path]:
    return sorted((DATA / "fire" / "test" / "fire").iterdir())


def once_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def command_ms(home: Path, module: str, *arguments: object) -> float:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"EMBERWATCH_HOME": str(home)}
    return once_ms(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
    )


if __name__ == "__main__":
    from benchmarks.__main__ import table_row

    with tempfile.TemporaryDirectory() as folder:
        for figure in queries(Path(folder), int(sys.argv[1])):
            print(table_row(figure), flush=True)
