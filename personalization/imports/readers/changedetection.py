"""changedetection.io's backup. Its watches are read; its snapshots and screenshots are not.

Newer versions keep a folder for each watch and tag. Older ones keep all in url-watches.json.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from aigents_lib.errors import BadInputError
from crawling.hours import DAY, WEEKDAYS, Window, spell_hours
from crawling.sites import LONGEST_DURATION, SHORTEST_INTERVAL
from personalization.imports.readers.monitors import JSON_PATHS, WatchReader, text_of, texts_in
from personalization.imports.readers.upload import MOST_JSON_BYTES, Upload, objects_in, parse_json
from personalization.imports.result import FileContents

Entry = dict[str, Any]

_SETTINGS, _OLD_STORE = "changedetection.json", "url-watches.json"
_MARKS = {_SETTINGS, _OLD_STORE, "watch.json"}
_FILES = {*_MARKS, "tag.json", "restock_diff.json"}
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_MORE = "so more changes may be told"
_DROPPED = {
    "ignore_text": f"text to ignore, {_MORE}",
    "trigger_text": f"trigger text, {_MORE} (a topic can do this)",
    "text_should_not_be_present": f"text that blocks a change, {_MORE}",
    "extract_text": f"text to extract, {_MORE} (a topic can do this)",
    "extract_lines_containing": f"lines to keep, {_MORE} (a topic can do this)",
    "conditions": f"conditions, {_MORE}",
    "llm_intent": f"an intent for a language model, {_MORE}",
    "notification_urls": "notification addresses (add them under Settings → Alerts)",
    "notification_muted": "muted notifications (a tag's alert rule can do this)",
    "webdriver_js_execute_code": "a script to run in the browser",
}
_PAUSING = {"headers": "request headers", "body": "a request body"}
_PRICE_LIMITS = ("price_change_min", "price_change_max", "price_change_threshold_percent")


def is_backup(upload: Upload) -> bool:
    if not upload.head.startswith(b"PK\3\4"):
        return False
    try:
        with zipfile.ZipFile(upload.path) as archive:
            return any(PurePosixPath(name).name in _MARKS for name in archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return any(name.encode() in upload.head[:200] for name in _MARKS)


def read_backup(upload: Upload) -> FileContents:
    contents = FileContents()
    files: dict[str, dict[str, Entry]] = {name: {} for name in _FILES}
    for path, body in _members(upload):
        try:
            files[path.name][path.parent.name] = parse_json(body)
        except BadInputError as error:
            contents.skips.name("a damaged file in the backup", f"{path}: {error}")
    # An upgraded installation keeps its old store, with watches that were deleted since.
    store = next(iter((files[_SETTINGS] or files[_OLD_STORE] or {"": {}}).values()))
    watches = _part(store, "watching") | files["watch.json"]
    for uuid, restock in files["restock_diff.json"].items():
        if isinstance(watches.get(uuid), dict):
            watches[uuid]["restock_settings"] = restock.get("restock_diff")
    _Store(contents, store, files["tag.json"]).add_all(watches)
    return contents


def read_json(upload: Upload) -> FileContents:
    _Store(contents := FileContents(), upload.json, {}).add_all(_part(upload.json, "watching"))
    return contents


def _members(upload: Upload) -> Iterator[tuple[PurePosixPath, bytes]]:
    room = MOST_JSON_BYTES
    try:
        with zipfile.ZipFile(upload.path) as archive:
            for member in archive.infolist():
                if (path := PurePosixPath(member.filename)).name in _FILES:
                    with archive.open(member) as file:
                        body = file.read(room + 1)
                    if (room := room - len(body)) < 0:
                        raise BadInputError(f"Its watches take over {MOST_JSON_BYTES >> 20} MB.")
                    yield path, body
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError):
        raise BadInputError("It is a backup that is damaged or encrypted.") from None


class _Store:
    def __init__(self, contents: FileContents, store: Entry, tags: dict[str, Entry]) -> None:
        self._contents = contents
        self._requests = _part(store, "settings", "requests")
        self._application = _part(store, "settings", "application")
        listed = _part(self._application, "tags") | tags
        self._tags = {uuid: tag for uuid, tag in listed.items() if isinstance(tag, dict)}
        self._headers = _part(store, "settings", "headers")

    def add_all(self, watches: Entry) -> None:
        shared = {
            _DROPPED["notification_urls"]: self._application.get("notification_urls"),
            _DROPPED["ignore_text"]: self._application.get("global_ignore_text"),
            "request headers": self._headers,
        }
        for what in filter(shared.get, shared):
            self._contents.skips.name(what, "In the settings for all watches")
        for number, watch in enumerate(objects_in(list(watches.values())), 1):
            url, place = text_of(watch.get("url")), f"Watch {number}"
            reader = WatchReader(self._contents, url.removeprefix("source:"), place)
            if not url:
                self._contents.skips.add("no address", place)
            elif "{{" in url or "{%" in url:
                reader.drop("a watch whose address is a template")
            else:
                self._add(reader, watch)

    def _add(self, reader: WatchReader, watch: Entry) -> None:
        tags = self._tags_of(watch)
        reader.watch.paused |= bool(watch.get("paused") or self._application.get("all_paused"))
        self._add_request(reader, watch)
        self._add_times(reader, watch)
        for key, what in _DROPPED.items():
            if any(_is_set(each.get(key)) for each in (watch, *tags)):
                reader.drop(what)
        if False in (watch.get(f"filter_text_{each}") for each in ("added", "removed", "replaced")):
            reader.drop(f"the choice of added, removed or replaced lines, {_MORE}")
        topics = []
        if (processor := text_of(watch.get("processor"))) == "restock_diff":
            topics = _product_topics(reader, watch, tags)
        else:
            self._add_selectors(reader, watch, tags)
        if processor not in ("", "text_json_diff", "restock_diff") or "source:" in watch["url"][:7]:
            reader.drop("comparing pictures or source code, so the text is watched")
        names = [text_of(tag.get("title")) for tag in tags]
        if not tags:  # as the oldest versions have them
            names = text_of(watch.get("tag")).split(",")
        reader.add(text_of(watch.get("title")), names, topics)

    def _tags_of(self, watch: Entry) -> list[Entry]:
        own, url = texts_in(watch.get("tags")), watch["url"].lower()

        def fits(tag: Entry) -> bool:
            pattern = text_of(tag.get("url_match_pattern")).lower()
            is_wildcard = re.search(r"[*?\[]", pattern)
            return fnmatchcase(url, pattern) if is_wildcard else bool(pattern) and pattern in url

        return [tag for uuid, tag in self._tags.items() if uuid in own or fits(tag)]

    def _add_request(self, reader: WatchReader, watch: Entry) -> None:
        for key, what in _PAUSING.items():
            if watch.get(key):
                reader.pause_for(what)
        if text_of(watch.get("method")).upper() not in ("", "GET"):
            reader.pause_for("a method other than GET")
        if (watch.get("proxy") or self._requests.get("proxy") or "no-proxy") != "no-proxy":
            reader.pause_for("a proxy")
        steps = [text_of(step.get("operation")) for step in objects_in(watch.get("browser_steps"))]
        if set(steps) - {"", "Choose one", "Goto site"}:
            reader.pause_for("browser steps")
        if (backend := text_of(watch.get("fetch_backend"))) in ("", "system"):
            backend = text_of(self._application.get("fetch_backend"))
        reader.watch.browser = backend not in ("", "html_requests")

    def _add_times(self, reader: WatchReader, watch: Entry) -> None:
        own = _interval(watch)
        is_default = watch.get("time_between_check_use_default", own is None)
        reader.watch.interval = (None if is_default else own) or _interval(self._requests)
        limit = _part(self._requests if is_default else watch, "time_schedule_limit")
        if not limit.get("enabled"):
            return
        try:
            windows = list(_windows(limit))
        except (ValueError, TypeError, OverflowError):
            reader.drop("hours that cannot be read")
            return
        reader.watch.hours = spell_hours(windows)
        reader.watch.paused |= not windows
        zone = text_of(limit.get("timezone"))
        reader.watch.zone = (
            zone or text_of(self._application.get("scheduler_timezone_default")) or "UTC"
        )

    def _add_selectors(self, reader: WatchReader, watch: Entry, tags: list[Entry]) -> None:
        def listed(key: str) -> list[str]:
            return [path for each in (watch, *tags) for path in texts_in(each.get(key))]

        only = listed("include_filters") or texts_in(watch.get("css_filter"))
        everywhere = texts_in(self._application.get("global_subtractive_selectors"))
        ignored = [*listed("subtractive_selectors"), *everywhere]
        reader.select(list(map(_path, only)), list(map(_path, ignored)))


def _product_topics(reader: WatchReader, watch: Entry, tags: list[Entry]) -> list[str]:
    settings = _part(watch, "restock_settings")
    for tag in [tag for tag in tags if tag.get("overrides_watch")][:1]:
        settings = _part(tag, "processor_config_restock_diff") or _part(tag, "restock_settings")
    if any(map(settings.get, _PRICE_LIMITS)):
        reader.drop("limits on the price, so each change of it is told")
    stock = settings.get("in_stock_processing")
    wanted = {
        "price $money": settings.get("follow_price_changes", True),
        "in stock": stock != "off",
        "out of stock": stock == "all_changes",
    }
    return list(filter(wanted.get, wanted))


def _path(selector: str) -> str:
    if selector.startswith(JSON_PATHS):
        return selector
    if selector.startswith(("/", "xpath:", "xpath1:")):
        return "xpath:" + re.sub("^xpath1?:", "", selector)
    return "css:" + selector.strip(",")


def _interval(entry: Entry) -> timedelta | None:
    parts = _part(entry, "time_between_check") or {"minutes": entry.get("minutes_between_check")}
    longest = int(LONGEST_DURATION.total_seconds())
    seconds = sum(
        min(amount, longest) * unit
        for name, unit in _SECONDS.items()
        if isinstance(amount := parts.get(name), int | float) and amount > 0
    )
    return max(timedelta(seconds=min(seconds, longest)), SHORTEST_INTERVAL) if seconds else None


def _windows(limit: Entry) -> Iterator[Window]:
    for number, name in enumerate(WEEKDAYS):
        if (day := _part(limit, name.lower())).get("enabled"):
            hour, minute = map(int, text_of(day.get("start_time")).split(":")[:2])
            start, duration = (hour * 60 + minute) % DAY, _part(day, "duration")
            length = int(duration.get("hours") or 0) * 60 + int(duration.get("minutes") or 0)
            if length > 0:
                # It looks at today's hours alone, so they end at midnight.
                yield Window(frozenset([number]), start, min(start + length, DAY))


def _is_set(value: object) -> bool:
    """Its form saves an empty row of conditions."""
    if isinstance(value, list):
        return any(
            _is_set(each.get("operator") if isinstance(each, dict) else each) for each in value
        )
    return bool(value) and value != "None"


def _part(entry: Entry, *keys: str) -> Entry:
    for key in keys:
        entry = inner if isinstance(inner := entry.get(key), dict) else {}
    return entry
