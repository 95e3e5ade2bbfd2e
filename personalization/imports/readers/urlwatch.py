"""urlwatch's job list: a YAML document for each job. No command in it is ever run."""

import re
from collections.abc import Iterator
from typing import Any

from aigents_lib.errors import BadInputError
from personalization.imports.readers.monitors import WatchReader, text_of, texts_in
from personalization.imports.readers.upload import Upload
from personalization.imports.result import FileContents

MOST_CHARACTERS = 4_000_000
_TARGET = re.compile(r"""(?<![^\r\n])[ {]*["']?(?:url|navigate|command)["']? *:\s""")
_NEXT_JOB = re.compile(r"(?<![^\r\n])---")
_CARRIED = {"kind", "name", "url", "navigate", "filter", "tags", "enabled"}
# They say how urlwatch fetches, compares and reports, which Aigents does in its own way.
_NEEDLESS = {
    *("max_tries", "timeout", "encoding", "ignore_cached", "compared_versions", "diff_tool"),
    *("treat_new_as_changed", "ignore_connection_errors", "ignore_http_error_codes"),
    *("ignore_timeout_errors", "ignore_too_many_redirects", "ignore_incomplete_reads"),
}
_NEEDLESS_FILTERS = {
    *("html2text", "beautify", "pdf2text", "format-json", "pretty-xml", "strip", "striplines"),
    *("sort", "reverse", "remove-duplicate-lines", "sha1sum"),
}
_PAUSING = {
    "cookies": "cookies",
    "headers": "request headers",
    "data": "a request body",
    "http_proxy": "a proxy",
    "https_proxy": "a proxy",
}
_BY_ATTRIBUTE = {"element-by-id": "id", "element-by-class": "class", "element-by-style": "style"}
_SELECTING = {"css", "xpath", "jq", "element-by-tag", *_BY_ATTRIBUTE}
_FALSE = {"false", "no", "off"}


def fits(upload: Upload) -> bool:
    """A typed list may say "url: …" too, but on line after line."""
    if upload.opening.startswith(("<", "{", "[")) or not _TARGET.search(upload.opening):
        return False
    jobs = _NEXT_JOB.split(upload.text)
    return bool(_TARGET.search(upload.text)) and (
        len(jobs) > 1 or len(_TARGET.findall(jobs[0])) == 1
    )


def read(upload: Upload) -> FileContents:
    contents = FileContents()
    for place, job, has_repeats in _jobs(upload.text):
        if not isinstance(job, dict):
            contents.skips.add("not a job", place)
        elif has_repeats:
            contents.skips.name("a job with a key twice (is a line of --- missing?)", place)
        elif "command" in job:
            named = f"{place}: {text_of(job.get('name'))}".removesuffix(": ")
            contents.skips.name("a shell job, which Aigents never runs", named)
        elif url := text_of(job.get("url")) or text_of(job.get("navigate")):
            _add_job(WatchReader(contents, url, place), job)
        else:
            contents.skips.add("no address", place)
    return contents


def _jobs(text: str) -> Iterator[tuple[str, object, bool]]:
    import yaml

    if len(text) > MOST_CHARACTERS:
        raise BadInputError(f"It has more than {MOST_CHARACTERS:,} characters. Split it.")
    try:
        # This loader builds only text, lists and mappings, whatever a file's tags ask for.
        for node in yaml.compose_all(text, yaml.BaseLoader):
            if job := yaml.BaseLoader("").construct_document(node):
                has_repeats = isinstance(job, dict) and len(job) < len(node.value)
                yield f"Line {node.start_mark.line + 1}", job, has_repeats
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInputError(f"Its YAML is broken{line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise BadInputError("Its YAML has a control character, or is nested too deeply.") from None


def _add_job(reader: WatchReader, job: dict[str, Any]) -> None:
    reader.watch.paused |= text_of(job.get("enabled")).lower() in _FALSE
    reader.watch.browser = "navigate" in job
    given = [key for key, value in job.items() if value and key not in _CARRIED | _NEEDLESS]
    for what in dict.fromkeys(_PAUSING[key] for key in given if key in _PAUSING):
        reader.pause_for(what)
    for key in given:
        if key == "method" and text_of(job[key]).upper() != "GET":
            reader.pause_for("a method other than GET")
        elif key != "method" and key not in _PAUSING:
            reader.drop("an option", key)
    _add_filters(reader, job.get("filter"))
    tags = job.get("tags")
    # When urlwatch saves the list itself, they are the one argument of a frozenset.
    if isinstance(tags, list) and tags and isinstance(tags[0], list):
        tags = tags[0]
    reader.add(text_of(job.get("name")), texts_in(tags))


def _add_filters(reader: WatchReader, chain: object) -> None:
    """Each filter works on what the last one left, so the first selector holds all the others."""
    only: list[str] = []
    ignored: list[str] = []
    for kind, options in _filters(chain):
        if kind in _NEEDLESS_FILTERS:
            continue
        if only or not (path := _selector(kind, options)):
            if kind in _SELECTING and not only:
                reader.lose_selector(kind)
            else:
                reader.drop("a filter, so more changes may be told", kind)
            continue
        only.append(path)
        if isinstance(options, dict):
            ignored += [f"{kind}:{each}" for each in texts_in(options.get("exclude"))]
            for option in ("skip", "maxitems"):
                if option in options:
                    reader.drop("a filter, so more changes may be told", f"{kind}: {option}")
    reader.select(only, ignored)


def _filters(chain: object) -> Iterator[tuple[str, object]]:
    if isinstance(chain, str):  # as older versions wrote it: "css:p,html2text"
        for each in texts_in(chain.split(",")):
            kind, _, argument = each.partition(":")
            yield kind, argument
        return
    for item in chain if isinstance(chain, list) else [chain]:
        if isinstance(item, str):
            yield item, ""
        elif isinstance(item, dict):
            yield from item.items()


def _selector(kind: str, options: object) -> str:
    def value(key: str) -> str:
        return text_of(options.get(key) if isinstance(options, dict) else options)

    if isinstance(options, dict) and options.get("method") == "xml":
        return ""
    if kind in ("css", "xpath") and (path := value("selector" if kind == "css" else "path")):
        return f"{kind}:{path}"
    if kind == "element-by-tag" and value("tag"):
        return f"css:{value('tag')}"
    if (attribute := _BY_ATTRIBUTE.get(kind)) and value(attribute):
        quoted = re.sub(r'["\\]', r"\\\g<0>", value(attribute))
        return f'css:[{attribute}="{quoted}"]'
    return ""
