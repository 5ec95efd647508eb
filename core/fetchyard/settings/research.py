"""Settings of web search, ranking and answers."""

from fetchyard.settings._fields import SettingsGroup, usual_name


class ResearchSettings(SettingsGroup):
    cache_ttl_seconds: float = usual_name("CACHE_TTL_SECONDS", 3600, ge=0)
