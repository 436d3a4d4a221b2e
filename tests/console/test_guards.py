import re
from urllib.parse import urlsplit

import urllib3

from emberwatch.console.app import ROUTES
from emberwatch.console.pages import phone
from emberwatch.console.tickets import single_use_url
from emberwatch.console.uploads import MAX_UPLOAD_BYTES
from tests.console.station import CHANGE, ask, jpeg
from tests.support.scenes import fire_picture, plain_picture

PHONES = '[console]\nphone_upload = true\nphone_host = "127.0.0.1"\n'


def every_route():
    yield "GET", "/static/js/live.js"
    for route in ROUTES:
        yield "POST" if "POST" in route.methods else "GET", re.sub(r"{.*?}", "1", route.path)


def phone_link(station, path="/"):
    address = station.console.address
    return f"http://127.0.0.1:{address.phone_port}/{address.phone_token}{path}"


def test_every_route_needs_the_token(station):
    almost = station.console.address.token[:-1]
    for method, path in every_route():
        for link in (path, f"{path}?token=", f"{path}?token={almost}", f"/{almost}{path}", "/é"):
            answer = ask(method, station.origin + link, headers=CHANGE)
            assert answer.status == 403, link
            assert almost not in answer.data.decode()
    assert ask("GET", station.url).status == 200


def test_a_link_for_a_browser_holds_no_token_and_works_once(station):
    link = single_use_url(station.console.address, "/incidents")
    assert station.console.address.token not in link
    assert ask("GET", link[:-1]).status == 403
    assert ask("POST", f"{station.origin}/tickets", headers=CHANGE).status == 403
    assert b"Incidents" in urllib3.request("GET", link).data
    assert ask("GET", link).status == 403


def test_every_change_needs_our_header_and_origin(station):
    elsewhere = ("http://127.0.0.1:1", "null", "https://example.org")
    for path in [path for method, path in every_route() if method == "POST"]:
        assert ask("POST", station.link(path)).status == 403
        for origin in elsewhere:
            assert (
                ask("POST", station.link(path), headers=CHANGE | {"Origin": origin}).status == 403
            )
    assert station.get("/settings/sensitivity?sensitivity=low").status == 405
    own = CHANGE | {"Origin": station.origin}
    link = station.link("/settings/sensitivity")
    assert ask("POST", link, headers=own, json={"sensitivity": "low"}).status == 200


def test_only_its_own_host_names_are_answered(station):
    expected = {"localhost:1": 200, "127.0.0.1": 200, "[::1]:1": 200, "example.org": 403}
    expected |= {"127.0.0.1.example.org": 403, "localhost.example.org:1": 403, "192.0.2.1": 403}
    assert {host: station.get("/", Host=host).status for host in expected} == expected


def test_answers_carry_a_strict_policy_and_no_cookie(station):
    for answer in (station.get("/"), station.get("/missing"), ask("GET", station.origin)):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert "Set-Cookie" not in answer.headers


def test_pictures_are_served_by_id_alone(station):
    picture = station.see("a.jpg", plain_picture())
    assert station.get(f"/pictures/{picture.id}/thumbnail").data[:2] == b"\xff\xd8"
    for path in (
        f"/pictures/{picture.path}",
        "/static/..%2Fguards.py",
        f"/pictures/{10**30}/marked",
    ):
        assert station.get(path).status == 404


def test_nonsense_is_refused_with_a_reason_on_every_route(station):
    for method, path in every_route():
        if path.endswith(("test-alert", "quit")):
            continue
        for body in (b"", b"[]", b"\xff", b'{"on": [], "path": 1, "url": {}, "password": 5}'):
            link = station.link(f"{path}?after={10**30}&picture=x&before=nan&path=%00&source=%ff")
            answer = ask(method, link, body=body if method == "POST" else None, headers=CHANGE)
            assert answer.status < 500 and answer.data, (method, path, body)


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(station):
    headers = CHANGE | {"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    answer = ask("POST", station.link("/triage/upload"), headers=headers)
    assert (answer.status, answer.data) == (413, b"It is larger than the limit of 64 MB.")


def test_an_upload_of_unstated_length_is_held_to_the_limit(station, monkeypatch):
    monkeypatch.setattr("emberwatch.console.uploads.MAX_UPLOAD_BYTES", 1000)
    answer = ask("POST", station.link("/triage/upload"), headers=CHANGE, body=iter([bytes(1001)]))
    assert answer.status == 413
    assert not station.journal.pictures.counts()


def test_a_phone_sees_its_own_verdict_and_nothing_else(station):
    station.see("private.jpg", fire_picture())
    station.set_settings(PHONES)
    address = station.console.address
    link = phone_link(station, "/upload?name=../../mine.jpg")
    answer = ask("POST", link, body=jpeg(plain_picture(1)), headers=CHANGE).data.decode()
    assert "Nothing found" in answer
    assert station.journal.pictures.latest("Phones").path == "mine.jpg"

    shown = answer + ask("GET", phone_link(station)).data.decode()
    assert not any(secret in shown for secret in (address.token, "FIRE", "private", "/card"))
    for method, path in every_route():
        if path != "/" and not path.startswith("/static"):
            assert ask(method, phone_link(station, path), headers=CHANGE).status == 404
    assert ask("GET", f"{station.origin}/?token={address.phone_token}").status == 403
    assert ask("GET", f"http://127.0.0.1:{address.phone_port}/{address.token}/").status == 403


def test_phones_are_held_to_their_rate(station, monkeypatch):
    monkeypatch.setattr(phone, "PHOTOS_A_MINUTE", 2)
    station.set_settings(PHONES)
    answers = [ask("POST", phone_link(station, "/upload"), headers=CHANGE) for _ in range(3)]
    assert [answer.status for answer in answers] == [200, 200, 429]
    assert b"2 photos a minute" in answers[-1].data


def test_switching_phones_off_ends_their_code(station):
    assert station.console.address.phone_port == 0
    station.set_settings(PHONES)
    old_token = station.console.address.phone_token
    station.post("/settings/phones", on=False)
    station.post("/settings/phones", on=True)
    port = urlsplit(phone_link(station)).port
    assert ask("GET", f"http://127.0.0.1:{port}/{old_token}/").status == 403
    assert ask("GET", phone_link(station)).status == 200
