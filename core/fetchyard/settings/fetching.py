"""Settings of the address guard, the fetch tiers and the fast paths."""

from pathlib import Path

from pydantic import Field

from fetchyard.settings._fields import CommaList, SettingsGroup, usual_name


class FetchingSettings(SettingsGroup):
    allow_private: CommaList = ()
    only_hosts: CommaList = ()
    tiers: CommaList = ()
    fetch_timeout_seconds: float = Field(30, gt=0)
    fetch_cache_ttl_seconds: float = usual_name("FETCH_CACHE_TTL_SECONDS", 86_400, ge=0)
    domains_file: Path | None = None
