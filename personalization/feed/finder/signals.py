"""How chat hears that it can answer."""

from django.dispatch import Signal

# live: LiveSearch, done or failed. Sent once, inside the transaction that ends it.
live_search_ended = Signal()
