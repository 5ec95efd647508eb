"""The tiers that the settings choose, in the order in which they are tried."""

from importlib import import_module

from fetchyard.settings import Settings
from fetchyard.settings.fetching import TIERS
from fetchyard_worker.fetching.tiers.base import Tier
from fetchyard_worker.net.web import Web


def all_tiers() -> list[type[Tier]]:
    for name in TIERS:
        import_module(f"{__package__}.{name}")
    by_name = {tier.name: tier for tier in Tier.__subclasses__()}
    return [by_name[name] for name in TIERS]


def chosen_tiers(settings: Settings) -> list[type[Tier]]:
    """FETCHYARD_TIERS narrows the fast paths only if it names one of them."""
    by_name = {tier.name: tier for tier in all_tiers()}
    chosen = [by_name[name] for name in settings.tiers or TIERS]
    if not any(tier.kind == "fast_path" for tier in chosen):
        chosen += [tier for tier in by_name.values() if tier.kind == "fast_path"]
    return chosen


def line_up(settings: Settings, web: Web) -> list[Tier]:
    return [
        tier(settings, web)
        for tier in chosen_tiers(settings)
        if tier.use_while_off or tier.capability(settings).state in ("on", "unverified")
    ]
