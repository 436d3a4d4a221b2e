"""The settings page and the first-run page. Both always show what the file holds now."""

from io import BytesIO
from typing import Any

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.responses import Response

from emberwatch.console.address import page_url
from emberwatch.console.editing import editing, table_of
from emberwatch.console.filters import key
from emberwatch.console.network import Interface, reachable_at
from emberwatch.console.pages.channels import CHANNELS
from emberwatch.console.visit import Lane, Visit, change, show
from emberwatch.journal.wording import short_name
from emberwatch.settings import Settings, SettingsError, load_settings, settings_path
from emberwatch.verdicts import Sensitivity


class Switch(Struct):
    on: bool


class Level(Struct):
    sensitivity: Sensitivity


def settings_page(visit: Visit) -> Response:
    values = _common(visit)
    return visit.page(
        "settings.html",
        **values,
        channels=CHANNELS,
        delivery={each.name: each for each in visit.journal.outbox.channels()},
        phone_links=_phone_links(visit),
        phone_trouble=visit.console.phone_trouble,
    )


def welcome(visit: Visit) -> Response:
    return visit.page("welcome.html", **_common(visit))


def _common(visit: Visit) -> dict[str, Any]:
    settings, mistake = _saved(visit)
    return {
        "settings": settings,
        "mistake": mistake,
        "file": settings_path(visit.agent.home),
        "sources": visit.agent.snapshot().sources,
    }


def _saved(visit: Visit) -> tuple[Settings, str | None]:
    """While the file has a mistake, the agent keeps to the last good settings."""
    try:
        return load_settings(visit.agent.home), None
    except SettingsError as error:
        return visit.agent.settings, str(error)


def remove_source(visit: Visit) -> Response:
    source = visit.source()
    with editing(visit) as settings:
        table = table_of(settings, source)
        settings[f"{source.kind}s"].remove(table)
    return visit.done(f"No longer watching {short_name(source.name)}.")


def set_sensitivity(visit: Visit) -> Response:
    level = visit.read(Level).sensitivity
    with editing(visit) as settings:
        settings["sensitivity"] = level
    return visit.done(f"Sensitivity is {level}.")


def switch_keep_awake(visit: Visit) -> Response:
    with editing(visit) as settings:
        settings["keep_awake"] = on = visit.read(Switch).on
    return visit.done("The computer stays awake." if on else "The computer may sleep.")


def switch_phones(visit: Visit) -> Response:
    with editing(visit) as settings:
        settings.setdefault("console", {})["phone_upload"] = on = visit.read(Switch).on
    return visit.done("Phones can send photos." if on else "The QR code no longer works.")


def _phone_links(visit: Visit) -> dict[Interface, str]:
    wanted, address = visit.agent.settings.console, visit.console.address
    if not wanted.phone_upload or visit.console.phone_trouble:
        return {}
    return {
        each: page_url(each.address, address.phone_port, address.phone_token)
        for each in reachable_at(wanted.phone_host)
    }


def qr_code(visit: Visit) -> Response:
    import segno

    links = {key(link): link for link in _phone_links(visit).values()}
    if visit.values["link"] not in links:
        raise HTTPException(404, "that QR code no longer works")
    svg = BytesIO()
    segno.make_qr(links[visit.values["link"]], error="m").save(svg, "svg", scale=6, light="#fff")
    return Response(svg.getvalue(), media_type="image/svg+xml")


ROUTES = [
    show("/settings", settings_page),
    show("/welcome", welcome),
    show("/settings/phones/{link}", qr_code),
    change("/settings/sources/{source}/remove", remove_source, Lane.SLOW),
    change("/settings/sensitivity", set_sensitivity, Lane.SLOW),
    change("/settings/keep-awake", switch_keep_awake, Lane.SLOW),
    change("/settings/phones", switch_phones, Lane.SLOW),
]
