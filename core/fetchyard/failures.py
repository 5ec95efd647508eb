"""The one error type: a stable code, a message that says what to do, and a party to blame."""

from typing import Any, Literal

Blame = Literal["page", "host", "tier", "us"]


class FetchyardError(Exception):
    """Something could not be done. `code` is stable; `message` names the cause and the cure.

    The other attributes are private. `cause` and `cure` are the two parts of `message`, each in whole sentences, for
    code that passes on only one. `transient` says that another try may succeed, no sooner than `retry_after` seconds
    where that is known.
    """

    def __init__(
        self,
        code: str,
        message: str,
        cure: str = "",
        *,
        blame: Blame = "page",
        transient: bool = False,
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        self.code, self.cause, self.cure = code, message, cure
        self.message = f"{message} {cure}" if cure else message
        super().__init__(self.message)
        self.blame = blame
        self.transient = transient
        self.retry_after = retry_after
        self.status = status

    def __reduce__(self) -> tuple[Any, ...]:
        # Errors cross process boundaries, and the default would call __init__ with the message alone.
        return type(self), (self.code, self.message), self.__dict__


def invalid(cause: str, cure: str = "") -> FetchyardError:
    return FetchyardError("invalid_request", cause, cure, blame="us")
