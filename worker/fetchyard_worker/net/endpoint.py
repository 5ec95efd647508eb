"""A configured service, with its credentials kept out of every message."""

from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from fetchyard.settings import Settings

if TYPE_CHECKING:
    from fetchyard_worker.net.services import HttpResponse


class Endpoint:
    def __init__(
        self, settings: Settings, address: str, setting: str, timeout: float, key: SecretStr | None = None
    ) -> None:
        self._settings = settings
        parts = urlsplit(address)
        self.setting, self._address, self._timeout = setting, address, timeout
        self._shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        # A user without a password is a token, and a key is sent without the space around it.
        secrets = (key and key.get_secret_value().strip(), unquote(parts.password or parts.username or ""))
        self._secrets = [secret for secret in secrets if secret]
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}

    def __str__(self) -> str:
        return self._shown

    def call(self, method: str, path: str, headers: dict[str, str] | None = None, **options: Any) -> "HttpResponse":
        # Imported here, since a worker that only lists its capabilities needs no HTTP client.
        from fetchyard_worker.net.services import call_service

        url, headers = self._address + path, {**self._headers, **(headers or {})}
        return call_service(
            self._settings, method, url, name=self.setting, timeout=self._timeout, headers=headers, **options
        )

    def quote(self, said: object) -> str:
        """What the service said, fit for a message: some repeat the key that they refuse."""
        text = str(said)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join(text.split())[:200].rstrip(".")
