#!/usr/bin/env python
"""The same as the `aigents` command."""

from aigents_site.cli import main

if __name__ == "__main__":
    main()
