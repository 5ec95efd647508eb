"""Every setting, read from the environment or a `.env` file."""

import json
import logging
import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, DotEnvSettingsSource, InitSettingsSource, PydanticBaseSettingsSource

from fetchyard.failures import FetchyardError
from fetchyard.settings import spelling
from fetchyard.settings.doors import DoorSettings
from fetchyard.settings.engine import EngineSettings
from fetchyard.settings.fetching import FetchingSettings
from fetchyard.settings.models import ModelSettings
from fetchyard.settings.research import ResearchSettings
from fetchyard.settings.telemetry import TelemetrySettings


class Settings(EngineSettings, FetchingSettings, ResearchSettings, ModelSettings, DoorSettings, TelemetrySettings):
    """Keyword arguments win over the environment, which wins over `.env`.

    A keyword is the variable's name in lower case, without FETCHYARD_.
    """

    _kept_domains: tuple[tuple[str | None, str], ...] = ()
    """In a job's settings: the path, if known, and the text of each domains file that the job brought along."""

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
        dotenv = others["dotenv_settings"]
        assert isinstance(dotenv, DotEnvSettingsSource)
        for warning in _check_input(dotenv, init_settings.init_kwargs):
            _warn_once(warning)
        return init_settings, others["env_settings"], dotenv

    def _as_given(self) -> dict[str, Any]:
        """The values that were set, and the data folder, as JSON with its secrets."""
        given: dict[str, Any] = json.loads(to_json(self.model_dump(include={*self.model_fields_set, "home"})))
        return given

    @classmethod
    def _from_given(cls, given: dict[str, Any]) -> Self:
        cls.model_rebuild()
        # model_validate would also read the environment, which has been weighed already.
        settings = cls.__new__(cls)
        cls.__pydantic_validator__.validate_python(given, self_instance=settings)
        return settings


def variable_name(field: str) -> str:
    """The environment variable behind a field of `Settings`."""
    alias = Settings.model_fields[field].validation_alias
    return alias if isinstance(alias, str) else f"FETCHYARD_{field.upper()}"


def input_warnings() -> list[str]:
    """What `Settings()` ignores in the environment and in `.env`."""
    return _check_input(DotEnvSettingsSource(Settings), ())


def _check_input(dotenv: DotEnvSettingsSource, keywords: Collection[str]) -> list[str]:
    # A setting with a usual name is read with our prefix too.
    known = {name for field in Settings.model_fields for name in (variable_name(field), f"FETCHYARD_{field.upper()}")}
    file = Path(dotenv.env_file) if isinstance(dotenv.env_file, str | Path) else None
    warnings = list(spelling.check_lines(file, known)) if file and file.is_file() else []
    in_file = {name.upper() for name, value in dotenv.env_vars.items() if value}
    in_environment = {name.upper() for name, value in os.environ.items() if value}
    in_environment |= {variable_name(field) for field in keywords if field in Settings.model_fields}
    return [*warnings, *spelling.check_names(in_environment, in_file, known)]


@cache
def _warn_once(warning: str) -> None:
    logging.getLogger(__name__).warning("%s", warning)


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
    return json.dumps([settings._as_given(), settings._kept_domains]).encode() + b"\n"


def load_from_parent(line: bytes) -> Settings:
    given, kept_domains = json.loads(line)
    settings = Settings._from_given(given)
    settings._kept_domains = tuple(map(tuple, kept_domains))
    return settings


def to_json(value: Any) -> str:
    def reveal(odd: object) -> str:
        return odd.get_secret_value() if isinstance(odd, SecretStr) else str(odd)

    return json.dumps(value, default=reveal, sort_keys=True)
