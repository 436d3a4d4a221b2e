"""All that a phone can do: send a photo, and read that photo's verdict."""

from starlette.responses import Response
from starlette.routing import Route

from emberwatch.console.uploads import Allowance, receive
from emberwatch.console.visit import Visit, show

SOURCE = "Phones"
PHOTOS_A_MINUTE = 60


def upload_page(visit: Visit) -> Response:
    return visit.page("phone.html")


def judge(visit: Visit, name: str, data: bytes) -> Response:
    picture = visit.journal.pictures.get(visit.agent.submit(data, name, SOURCE))
    return visit.page("parts/phone_verdict.html", picture=picture, name=name)


def routes() -> list[Route]:
    return [show("/", upload_page), receive("/upload", judge, Allowance(PHOTOS_A_MINUTE))]
