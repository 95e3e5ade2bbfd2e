"""How the layers above hear of crawls."""

from django.dispatch import Signal

# crawl: Crawl, schedule: Schedule (already updated), previous_failures: int
# Sent inside the transaction that ends the crawl, whether it failed or not.
crawl_finished = Signal()

# count: int
# Sent by an engine for the slices and quiet checks that have ended since it last did.
slices_ended = Signal()

# site_ids: list[int]
# Sent before sites are removed. A receiver returns a sentence for each one that must stay.
removing_sites = Signal()
