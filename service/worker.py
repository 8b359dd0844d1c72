"""What one worker's routes share."""

from dataclasses import dataclass, field

from lifebelt.service.capacity import Capacity
from lifebelt.service.gathering import Gatherer
from lifebelt.service.monitor import Monitor
from lifebelt.service.recorder import Recorder
from lifebelt.service.settings import Settings
from lifebelt.service.store import ModelStore


@dataclass(frozen=True)
class Worker:
    settings: Settings
    store: ModelStore
    monitor: Monitor
    recorder: Recorder
    capacity: Capacity
    gatherer: Gatherer = field(default_factory=Gatherer)
