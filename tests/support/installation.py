"""The `aigents` command as a user runs it: a process of its own on a data folder of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KEY = "the key that all machines of a test installation share"


class Installation:
    def __init__(self, folder, **env):
        """On SQLite and the embedded broker, unless `env` says otherwise."""
        self.folder = folder
        self.command = [sys.executable, str(ROOT / "manage.py")]
        self.env = {
            **os.environ,
            "AIGENTS_DATA_DIR": str(folder),
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "PYTHONPATH": str(ROOT),
            **env,
        }

    @classmethod
    def large(cls, folder, database_url, redis_url=""):
        """One machine of a large set-up. Another folder with the same URLs is another machine."""
        return cls(folder, DATABASE_URL=database_url, REDIS_URL=redis_url, AIGENTS_SECRET_KEY=KEY)

    def __call__(self, *args, stdin="", **env):
        return subprocess.run(
            [*self.command, *map(str, args)],
            input=stdin,
            env={**self.env, **env},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def json(self, *args, **options):
        result = self(*args, "--json", **options)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]
