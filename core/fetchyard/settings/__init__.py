"""Every setting, read from the environment or a `.env` file."""

import hashlib
import json
from typing import Any

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource

from fetchyard._version import VERSION
from fetchyard.failures import FetchyardError
from fetchyard.settings.doors import DoorSettings
from fetchyard.settings.engine import EngineSettings
from fetchyard.settings.fetching import FetchingSettings
from fetchyard.settings.research import ResearchSettings
from fetchyard.settings.telemetry import TelemetrySettings


class Settings(EngineSettings, FetchingSettings, ResearchSettings, DoorSettings, TelemetrySettings):
    """Keyword arguments win over the environment, which wins over `.env`.

    A keyword is the variable's name in lower case, without FETCHYARD_.
    """

    @classmethod
    def settings_customise_sources(  # type: ignore[override]
        cls, settings_cls: type[BaseSettings], init_settings: InitSettingsSource, **others: PydanticBaseSettingsSource
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # `.env` may hold other programs' variables, but an unknown keyword is a slip, and may leave a guard off.
        known = {*cls.model_fields, *(field.validation_alias for field in cls.model_fields.values())}
        if unknown := sorted(init_settings.init_kwargs.keys() - known):
            raise TypeError(
                f"There is no setting {unknown[0]!r}. Give a variable's name in lower case, without FETCHYARD_."
            )
        return init_settings, others["env_settings"], others["dotenv_settings"]

    @property
    def _pool(self) -> str:
        """Names the on-demand workers that may run jobs submitted under these settings."""
        for_workers = self.model_dump(exclude={*DoorSettings.model_fields, "autostart"})
        return hashlib.sha256(_to_json([VERSION, for_workers]).encode()).hexdigest()[:16]


def variable_name(field: str) -> str:
    """The environment variable behind a field of `Settings`."""
    alias = Settings.model_fields[field].validation_alias
    return alias if isinstance(alias, str) else f"FETCHYARD_{field.upper()}"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        field = str(problem["loc"][0]) if problem["loc"] else "the settings"
        name = variable_name(field) if field in Settings.model_fields else field
        reason = problem["msg"].removeprefix("Value error, ")
        raise FetchyardError("bad_setting", f"Bad value for {name}: {reason}.", blame="us") from None
    except (OSError, UnicodeError) as error:
        message = f"Cannot read .env ({error}). Make it a readable UTF-8 file."
        raise FetchyardError("bad_setting", message, blame="us") from None


def dump_for_child(settings: Settings) -> bytes:
    """One line for a child's standard input, which keeps secrets out of its arguments."""
    return _to_json(settings.model_dump()).encode() + b"\n"


def load_from_parent(line: bytes) -> Settings:
    Settings.model_rebuild()
    # model_validate would also read the environment, which the parent has already weighed.
    settings = Settings.__new__(Settings)
    Settings.__pydantic_validator__.validate_python(json.loads(line), self_instance=settings)
    return settings


def _to_json(value: Any) -> str:
    def reveal(odd: object) -> str:
        return odd.get_secret_value() if isinstance(odd, SecretStr) else str(odd)

    return json.dumps(value, default=reveal, sort_keys=True)
