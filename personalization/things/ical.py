"""Dated events as an iCalendar file."""

import uuid
from collections.abc import Iterable
from datetime import timedelta

from personalization.syndication.formats import title_line
from personalization.things.catalogue import Thing
from search.item_details import details_line
from search.templatetags.ui import web_url

REFRESH = timedelta(hours=6)


def write_calendar(title: str, events: Iterable[Thing]) -> bytes:
    """Each lasts its whole day, since items have no time of day."""
    from icalendar import Calendar, Event, vDuration

    calendar = Calendar()
    calendar.add("prodid", "-//Aigents//Things//EN")
    calendar.add("version", "2.0")
    for name in ("name", "x-wr-calname"):
        calendar.add(name, title_line(title))
    calendar.add("refresh-interval", vDuration(REFRESH), {"VALUE": "DURATION"})
    for thing in events:
        if thing.day is None:
            continue
        event, fields = Event(), thing.fields
        # Without the date, so that a postponed event moves and is not doubled.
        event.add("uid", uuid.uuid5(uuid.NAMESPACE_URL, f"aigents:{thing.site_id}:{thing.key}").hex)
        event.add("dtstamp", thing.changed_at)
        event.add("dtstart", thing.day)
        event.add("summary", title_line(thing.name))
        event.add("transp", "TRANSPARENT")
        if place := fields.get("place"):
            event.add("location", title_line(place))
        url = "".join(web_url(thing.url).split())
        details = details_line({name: fields[name] for name in fields.keys() - {"date", "place"}})
        if lines := list(filter(None, [details and title_line(details), url])):
            event.add("description", "\n".join(lines))
        if url:
            event.add("url", url)
        calendar.add_component(event)
    return bytes(calendar.to_ical())
