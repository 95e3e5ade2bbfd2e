"""How text is got: sites, the fetcher, translators and the scheduler."""
