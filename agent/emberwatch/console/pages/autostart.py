"""The switch that starts Emberwatch at login. Asking the system is slow, so it is not live."""

from starlette.responses import Response

from emberwatch.console.pages.settings import Switch
from emberwatch.console.visit import Lane, Visit, change, show


def _switch(visit: Visit) -> str:
    from emberwatch.autostart import control

    return visit.html("parts/autostart.html", status=control.status())


def autostart(visit: Visit) -> Response:
    return Response(_switch(visit), media_type="text/html")


def switch_autostart(visit: Visit) -> Response:
    from emberwatch.autostart import control

    on = visit.read(Switch).on
    (control.enable if on else control.disable)()
    message = "Emberwatch starts at login." if on else "Emberwatch no longer starts at login."
    return visit.done(message, parts=_switch(visit))


ROUTES = [
    show("/settings/autostart", autostart, Lane.SLOW),
    change("/settings/autostart", switch_autostart, Lane.SLOW),
]
