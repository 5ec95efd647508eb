"""The tiers that the settings turn on, in the order in which they are tried."""

from fetchyard.settings import Settings
from fetchyard_worker.net.web import Web
from fetchyard_worker.tiers.base import Tier
from fetchyard_worker.tiers.http import HttpTier


def line_up(settings: Settings, web: Web) -> list[Tier]:
    return [HttpTier(settings, web)]
