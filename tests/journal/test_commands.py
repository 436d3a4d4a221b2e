import json

import pytest
from typer.testing import CliRunner

from emberwatch.cases.user import UserCases
from emberwatch.cli import build_app
from emberwatch.journal.saving import NotSaved
from emberwatch.journal.wording import local_time
from tests.journal.sightings import SMOKE, START, frame, photo


def run(*arguments):
    return CliRunner().invoke(build_app(), [*map(str, arguments)], catch_exceptions=False)


def records(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def test_incidents_are_listed_most_pressing_first_and_names_stay_text(journal):
    ended, smoke, fire = (
        journal.record(each).incident for each in (photo(), frame(SMOKE, "\x1b[2J\udcff"), photo())
    )
    journal.actions.end(ended)
    assert [each["incident"] for each in records("incidents")] == [fire, smoke, ended]
    assert len(records("incidents", "--active")) == 2
    for shown in (run("incidents"), run("incidents", "show", smoke)):
        assert r"\x1b[2J\udcff" in shown.stdout


@pytest.mark.parametrize(
    ("command", "state", "cases"),
    [
        ("ack", "acknowledged", 0),
        ("snooze", "open", 0),
        ("confirm", "acknowledged", 1),
        ("false-alarm", "ended", 1),
        ("end", "ended", 0),
    ],
)
def test_each_action_and_its_undo(journal, command, state, cases):
    incident = journal.record(photo()).incident
    [before] = records("incidents")
    [after] = records("incidents", command, incident.upper())
    assert (after != before, after["state"], len(UserCases())) == (True, state, cases)
    assert ([json.loads(run("incidents", "--json", "undo").stdout)], len(UserCases())) == (
        [before],
        0,
    )


def test_one_unknown_id_changes_nothing(journal, emberwatch):
    incident = journal.record(photo()).incident
    result = emberwatch("incidents", "ack", incident, "nonesuch")
    assert (result.returncode, "no incident 'nonesuch'" in result.stderr) == (2, True)
    assert run("incidents", "ack").exit_code == 2
    assert journal.incidents.get(incident).ringing
    assert [each["state"] for each in records("incidents", "ack", "--all")] == ["acknowledged"]


def test_export_takes_the_format_from_the_name_and_overwrites_only_if_told(journal, tmp_path):
    incident = journal.record(photo()).incident
    out = tmp_path / "Fires.GeoJSON"
    out.write_text("yesterday's")
    with pytest.raises(NotSaved, match="exists already"):
        run("export", "--out", out)
    assert out.read_text() == "yesterday's"
    run("export", "--out", out, "--force", "--pictures", tmp_path / "frames")
    assert json.loads(out.read_text())["features"][0]["id"] == incident
    assert [path.name for path in (tmp_path / "frames").iterdir()] == [f"{incident}-1.jpg"]


def test_export_by_date_includes_the_last_day(journal, clock):
    incidents = []
    for _ in range(3):
        incidents.append(journal.record(photo()).incident)
        clock.wait(86400)
    day = local_time(START + 86400)
    found = records("export", "--since", f"{day:%Y/%m/%d}", "--until", f"{day:%Y-%m-%d}")
    assert [each["incident"] for each in found] == [incidents[1]]
    ambiguous = run("export", "--since", "03/04/2027")
    assert (ambiguous.exit_code, "2027-03-31" in ambiguous.stderr) == (2, True)


@pytest.mark.parametrize("format_name", ["csv", "geojson", "kml", "cap"])
def test_an_empty_journal_exports_an_empty_file(format_name):
    result = run("export", "--format", format_name)
    assert (result.exit_code, result.stdout_bytes[-1:]) == (0, b"\n")


def test_dates_need_no_leading_zeros_but_must_be_in_order(journal, emberwatch):
    incident = journal.record(photo()).incident
    assert incident in emberwatch("export", "--since", "2027/1/2 9:05").stdout
    backwards = emberwatch("export", "--since", "2027-03-02", "--until", "2027-03-01")
    assert (backwards.returncode, backwards.stdout) == (2, "")
