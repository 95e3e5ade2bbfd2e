"""How the layers above hear of crawls."""

from django.dispatch import Signal

# crawl: Crawl, schedule: Schedule (already updated), previous_failures: int
# Sent inside the transaction that ends the crawl, whether it failed or not.
crawl_finished = Signal()
