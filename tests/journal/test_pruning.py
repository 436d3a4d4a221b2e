import os

from emberwatch.cases.user import UserCases
from tests.journal.sightings import CLEAR, FIRE, FOLDER, frame, photo
from tests.journal.test_faults import drain


def size_on_disk(journal):
    journal.close()
    return journal.path.stat().st_size


def test_the_oldest_go_first_and_the_file_shrinks(journal):
    incidents = [journal.record(photo()).incident for _ in range(100)]
    for incident in incidents:
        journal.actions.end(incident)
    budget = size_on_disk(journal) // 2
    journal.prune(budget)
    assert 0.9 * budget < size_on_disk(journal) <= budget
    left = {each.id for each in journal.incidents.find()}
    assert left == set(incidents[-len(left) :])
    assert len(dict(journal.files.known(FOLDER, FOLDER))) == 100, "or they would alert again"


def test_pictures_without_fire_go_before_any_evidence(journal):
    incident = journal.record(photo()).incident
    journal.actions.end(incident)
    for _ in range(600):
        journal.record(photo(CLEAR, seed=1))
    journal.prune(size_on_disk(journal) - 30_000)
    assert 0 < journal.pictures.counts()["clear"] < 600
    assert journal.incidents.get(incident)


def test_what_matters_outlasts_any_budget(journal):
    opened, acknowledged, confirmed, labelled, ended = (journal.record(photo()) for _ in range(5))
    journal.actions.acknowledge(acknowledged.incident)
    journal.actions.confirm(confirmed.incident)
    journal.actions.end(confirmed.incident)
    journal.actions.false_alarm(labelled.incident)
    journal.actions.end(ended.incident)
    drain(journal)
    journal.outbox.use_channels(["webhook"])
    unsent = journal.record(photo())
    journal.actions.end(unsent.incident)
    journal.prune(0)
    kept = (opened, acknowledged, confirmed, labelled, unsent)
    assert {each.id for each in journal.incidents.find()} == {each.incident for each in kept}
    assert all(journal.evidence.image(each.picture) for each in kept)
    assert journal.outbox.next_for("webhook") == unsent.alert
    assert [case.label for case in UserCases().list()] == [FIRE, CLEAR]


def test_a_computer_with_no_desktop_keeps_to_its_budget(journal, clock):
    journal.record(frame())
    clock.wait(301)
    journal.tick()
    journal.prune(0)
    assert journal.incidents.find() == []
    assert [channel.waiting for channel in journal.outbox.channels()] == [0]


def test_old_logs_and_caches_go_but_nothing_else_in_the_home(journal, home):
    kept = ["journal-damaged-1.db", "logs/thesis.txt", "cache/a/b.jpg", "logs/agent.log"]
    pruned = ["logs/agent.log.2", "cache/notifications/a.jpg"]
    names = [*kept, *pruned, "cache/features-1.db"]
    for age, name in enumerate(names):
        (home / name).parent.mkdir(exist_ok=True, parents=True)
        (home / name).write_bytes(bytes(100_000))
        os.utime(home / name, (age, age))
    journal.prune(2_500_000)
    assert [name for name in names if not (home / name).exists()] == pruned
