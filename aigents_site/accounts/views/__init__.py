"""Pages for getting in, for a user's own account, and for the owner's list of users."""
