"""Why a message did not go. The text is shown to the user, so it never holds a channel's URL."""

from search.errors import WorkFailedError


class NotDeliveredError(WorkFailedError):
    """The channel cannot be reached, or takes nothing from us."""


class MessageRefusedError(NotDeliveredError):
    """The channel objects to this message, and may take others."""
