from search.errors import WorkFailedError


class ServiceError(WorkFailedError):
    """Telegram or a mail server let us down. The message holds no secret."""

    def __init__(self, message: str, retry_after: float = 0, *, final: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.final = final  # trying again cannot help
