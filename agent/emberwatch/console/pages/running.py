"""Starting at login, and quitting. Asking the system may be slow, so the switch is not live."""

from starlette.responses import Response

from emberwatch.autostart import control
from emberwatch.console.pages.settings import Switch
from emberwatch.console.visit import Lane, Visit, change, show
from emberwatch.watch.presence import request_stop


def autostart(visit: Visit) -> Response:
    return visit.page("parts/autostart.html", status=control.status(visit.agent.home))


def switch_autostart(visit: Visit) -> Response:
    home = visit.agent.home
    if visit.read(Switch).on:
        status = control.enable(home, kiosk=control.status(home).kiosk)
    else:
        status = control.disable()
    message = f"Emberwatch {'starts' if status.enabled else 'does not start'} at login."
    return visit.done(message, parts=visit.html("parts/autostart.html", status=status))


def quit_agent(visit: Visit) -> Response:
    request_stop(visit.agent.home)
    return visit.done("Emberwatch is quitting.")


ROUTES = [
    show("/settings/autostart", autostart, Lane.SLOW),
    change("/settings/autostart", switch_autostart, Lane.SLOW),
    change("/settings/quit", quit_agent),
]
