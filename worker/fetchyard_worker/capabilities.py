"""Which tiers and fast paths the settings turn on. Nothing here uses the network or imports a tier."""

from fetchyard.results import Capability
from fetchyard.settings import Settings


def capabilities(settings: Settings) -> list[Capability]:
    return [Capability(name="http", state="on")]
