"""The products, jobs and events that a user tracks, as their pages state them now."""
