"""The notification daemon, the broker and a camera all die at once, and come back."""

from itertools import count

from benchmarks.drill.stage import Stage
from emberwatch.settings import CameraSettings, MqttSettings, Settings, save_settings
from tests.support.cameras import HttpCamera
from tests.support.desktop import RealDesktop, eventually
from tests.support.footage import grainy
from tests.support.mosquitto import Mosquitto
from tests.support.scenes import plain_picture

_QUICK_CAMERA = (
    "import emberwatch.sources.cameras.camera as c; c.GRACE_SECONDS = c.RECOVERY_SECONDS = 0"
)


def dead_notifier_broker_and_camera(stage: Stage) -> str:
    desktop = stage.enter_context(RealDesktop(stage.folder("desktop")))
    broker, camera = _broker(stage), _camera(stage)
    cameras = (CameraSettings(camera.url("snapshot"), name="yard"),)
    save_settings(
        Settings(cameras=cameras, mqtt=MqttSettings("127.0.0.1", broker.port)), stage.home
    )
    agent = stage.start(environment=desktop.environment, prelude=_QUICK_CAMERA * stage.short)
    agent.wait_for("health", source="yard", state="ok")

    desktop.kill_daemon(), broker.kill(), camera.stop()
    since, alert = len(agent.events), stage.prove_watching(agent)
    agent.wait_for("health", source="yard", state="unreachable")
    eventually(lambda: all(f"not reaching {c}" in agent.stderr for c in ("desktop", "mqtt")))

    # The agent is held still, so that the broker's listener is there before anything is sent.
    agent.family()[0].suspend()
    desktop.start_daemon(), broker.start(), camera.start()
    agent.family()[0].resume()
    desktop.wait_for("FIRE", 90)
    eventually(lambda: alert in [each["id"] for each in broker.records("/alert")], 90)
    agent.wait_for("health", source="yard", state="ok", after=since)
    return "each was reported, and the alert reached the desktop and the broker afterwards"


def _broker(stage: Stage) -> Mosquitto:
    broker = Mosquitto(stage.folder("broker"))
    stage.callback(broker.kill)
    broker.start()
    return broker


def _camera(stage: Stage) -> HttpCamera:
    scene, ticks = plain_picture(), count()
    return stage.enter_context(HttpCamera(lambda: grainy(scene, next(ticks) / 7)))
