"""This computer as a Home Assistant device: its discovery messages and its state."""

from emberwatch import __version__
from emberwatch.journal.health import NOT_FAULTS
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import IncidentState
from emberwatch.journal.wording import legible
from emberwatch.verdicts import Verdict

# By key in the state: the kind of entity, and what is particular to it.
_ENTITIES = {
    "fire": ("binary_sensor", {"name": "Fire", "device_class": "safety", "icon": "mdi:fire"}),
    "smoke": ("binary_sensor", {"name": "Smoke", "device_class": "smoke"}),
    "problem": ("binary_sensor", {"name": "Not watching", "device_class": "problem"}),
    "unacknowledged": ("sensor", {"name": "Unacknowledged incidents", "icon": "mdi:bell-alert"}),
}


def discovery(prefix: str, node: str, topic: str) -> dict[str, dict[str, object]]:
    """Each entity's configuration, by the topic to publish it on."""
    device = f"emberwatch_{node}"
    shared = {
        "state_topic": f"{topic}/state",
        "json_attributes_topic": f"{topic}/state",
        "availability_topic": f"{topic}/availability",
        "device": {
            "identifiers": [device],
            "name": f"Emberwatch {node}",
            "sw_version": __version__,
        },
    }
    return {
        f"{prefix}/{kind}/{device}/{key}/config": {
            **shared,
            **particular,
            "unique_id": f"{device}_{key}",
            "value_template": f"{{{{ value_json.{key} }}}}",
        }
        for key, (kind, particular) in _ENTITIES.items()
    }


def state_of(journal: Journal) -> dict[str, object]:
    """Fire and smoke stay on until their incidents end, acknowledged or not."""
    counts = journal.incidents.counts()
    burning = {verdict for _, verdict in counts}
    sources = {legible(source.name): source.state for source in journal.health.sources()}
    switches = {
        "fire": Verdict.FIRE in burning,
        "smoke": Verdict.SMOKE in burning,
        "problem": any(state not in NOT_FAULTS for state in sources.values()),
    }
    return {
        **{key: "ON" if on else "OFF" for key, on in switches.items()},
        "unacknowledged": sum(n for (state, _), n in counts.items() if state is IncidentState.OPEN),
        "sources": sources,
    }
