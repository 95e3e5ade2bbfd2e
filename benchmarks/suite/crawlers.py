"""Each contender: how it is installed and set up, what it runs, and where it found the topic."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha1
from pathlib import Path

from benchmarks.nginx import free_port
from benchmarks.processes import environment
from benchmarks.suite.options import AT_ONCE, Sought
from benchmarks.suite.product import AIGENTS, migrated

PROGRAMS = Path(__file__).with_name("programs")
FIRST, REPEAT, FULL = "first crawl", "repeat check", "repeat check, `--full`"

Commands = dict[str, list[object]]


class Contender:
    """Made anew for each round, on an empty folder. Making it is not timed."""

    name: str
    requirements: tuple[str, ...] = ()
    is_slow = False

    def __init__(
        self, folder: Path, peers: Path, start: str, urls: list[str], sought: Sought
    ) -> None:
        self.folder, self.start, self.urls = folder, start, urls
        self.topic, self.regex = sought.topic, sought.regex
        self.bin = peers / self.name.lower() / "bin"
        self.env = environment(HOME=folder)
        self.commands = self.set_up()

    def set_up(self) -> Commands:
        raise NotImplementedError

    def found(self, output: str) -> set[str]:
        """The pages on which the first crawl found the topic."""
        return set(output.split())

    @classmethod
    def label(cls) -> str:
        return " ".join([cls.name, *(each.partition("==")[2] for each in cls.requirements[:1])])

    @classmethod
    def install(cls, peers: Path) -> None:
        home = peers / cls.name.lower()
        receipt, wanted = home / "installed", " ".join(cls.requirements)
        if wanted and not (receipt.exists() and receipt.read_text() == wanted):
            print(f"Installing {cls.label()} into {home}", file=sys.stderr)
            shutil.rmtree(home, ignore_errors=True)
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            pip = [home / "bin/pip", "--disable-pip-version-check", "--quiet"]
            subprocess.run([*pip, "install", *cls.requirements], check=True)
            receipt.write_text(wanted)


class Aigents(Contender):
    name = "Aigents"

    def set_up(self) -> Commands:
        self.env = migrated(self.folder / "data", AIGENTS_HOST_DELAY=0)
        return {
            FIRST: [AIGENTS, "watch", self.start, "--topic", self.topic, "--json"],
            REPEAT: [AIGENTS, "crawl", "--json"],
            FULL: [AIGENTS, "crawl", "--full", "--json"],
        }

    def found(self, output: str) -> set[str]:
        """Asked of the store, since a finding about an item has the address of its link."""
        query = "SELECT f.id, p.url FROM search_finding f JOIN search_page p ON p.id = f.page_id"
        with closing(sqlite3.connect(self.folder / "data" / "aigents.sqlite3")) as store:
            pages = dict(store.execute(query))
        return {pages[json.loads(line)["id"]] for line in output.splitlines()}


class Scrapy(Contender):
    """It keeps nothing, so its repeat check is its first crawl again."""

    name = "Scrapy"
    requirements = ("scrapy==2.19.0", "uvloop")

    def set_up(self) -> Commands:
        return {
            FIRST: [self.bin / "python", PROGRAMS / "spider.py", self.start, self.regex, AT_ONCE]
        }


class Urlwatch(Contender):
    name = "urlwatch"
    requirements = ("urlwatch==2.29",)

    def set_up(self) -> Commands:
        filters = [{"html2text": {"method": "re"}}, {"grep": self.regex}]
        files = {  # JSON is YAML. The number of threads has no setting, so a hook sets it.
            "urls": "\n---\n".join(json.dumps({"url": url}) for url in self.urls),
            "config": json.dumps({"job_defaults": {"url": {"filter": filters}}}),
            "hooks": f"import urlwatch.worker\nurlwatch.worker.MAX_WORKERS = {AT_ONCE}\n",
        }
        command: list[object] = [self.bin / "urlwatch", "--cache", self.folder / "cache.db"]
        for option, text in files.items():
            path = self.folder / f"{option}.{'py' if option == 'hooks' else 'yaml'}"
            path.write_text(text)
            command += [f"--{option}", path]
        return {FIRST: command, REPEAT: command}

    def found(self, output: str) -> set[str]:
        with closing(sqlite3.connect(self.folder / "cache.db")) as cache:
            kept = {row[0] for row in cache.execute("SELECT guid FROM CacheEntry WHERE data != ''")}
        return {url for url in self.urls if sha1(url.encode()).hexdigest() in kept}


class ChangeDetection(Contender):
    name = "changedetection.io"
    requirements = ("changedetection.io==0.60.10",)
    is_slow = True

    def set_up(self) -> Commands:
        self.env |= {
            "ALLOW_IANA_RESTRICTED_ADDRESSES": "true",
            "DISABLE_VERSION_CHECK": "true",
            "FETCH_WORKERS": str(AT_ONCE),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LLM_FEATURES_DISABLED": "true",
        }
        batch = [self.bin / "changedetection.io", "-b", "-C", "-d", self.folder / "data"]
        batch += ["-l", "ERROR", "-h", "127.0.0.1", "-p", free_port()]
        # A store that is made with -u gets none of the sample watches, which are on the internet.
        options = json.dumps({"extract_text": [f"/{self.regex}/"]})
        watches = [arg for n, url in enumerate(self.urls) for arg in ("-u", url, f"-u{n}", options)]
        return {FIRST: [*batch, *watches], REPEAT: [*batch, "-r", "all"]}

    def found(self, output: str) -> set[str]:
        return {
            json.loads(watch.read_text())["url"]
            for watch in self.folder.glob("data/*/watch.json")
            for text in watch.parent.glob("*.txt")
            if text.name != "history.txt" and "release date" in text.read_text().lower()
        }


class Floor(Contender):
    name = "floor"

    def set_up(self) -> Commands:
        return {FIRST: [sys.executable, PROGRAMS / "floor.py", self.start, self.regex, AT_ONCE]}


CONTENDERS = (Aigents, Scrapy, Urlwatch, ChangeDetection, Floor)
PEERS = (Scrapy, Urlwatch, ChangeDetection)
