"""What the frame does to a host's page in Chromium, judged by hit tests and text positions."""

SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 800}, "is_mobile": True},
    "desk": {"viewport": {"width": 1280, "height": 800}},
}
# Whether each link can be clicked once it is scrolled to the middle.
_SURVEY = """() => {
  const [x, y] = [scrollX, scrollY];
  window.hostLinks ??= [...document.links];
  const clickable = hostLinks.map((link) => {
    link.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
    return [...link.getClientRects()].some((box) =>
      link.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)));
  });
  for (const each of document.querySelectorAll("body *")) each.scrollTop = each.scrollLeft = 0;
  scrollTo({left: x, top: y, behavior: "instant"});
  return clickable;
}"""
# The place of each text that was in view at the first call.
_TEXTS = """() => {
  const places = (nodes) => nodes.map((node) => {
    const range = new Range();
    range.selectNode(node);
    return range.getBoundingClientRect();
  });
  if (!window.hostTexts) {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), all = [];
    while (walker.nextNode()) if (walker.currentNode.data.trim()) all.push(walker.currentNode);
    const boxes = places(all);
    window.hostTexts = all.filter(
      (_, n) => boxes[n].width && boxes[n].bottom > 0 && boxes[n].top < innerHeight);
  }
  return places(hostTexts).map((box) => [box.x, box.y]);
}"""
# A visitor may have to scroll past a dialog of the host's own.
_REACHED = """(panel) => [...panel.querySelectorAll("a, button, summary")].every((each) =>
  !each.checkVisibility() || ["center", "start", "end"].some((block) => {
    each.scrollIntoView({block, inline: "nearest", behavior: "instant"});
    const {x, y, width, height} = each.getBoundingClientRect();
    const hit = panel.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
    return each.contains(hit) && x >= 0 && x + width <= document.scrollingElement.clientWidth;
  }))"""
# Pictures that load late move the page by themselves.
_SETTLE = """() => Promise.allSettled(
  [...document.images].map((each) => (each.loading = "eager") && each.decode()))"""


def intrusions(page, script, share_scrolled=0):
    """Add the tag to an open page. Returns what is wrong then, which should be nothing."""
    page.evaluate(_SETTLE)
    clickable = page.evaluate(_SURVEY)
    page.evaluate(
        "(share) => scrollTo({left: 0, top: share * document.scrollingElement.scrollHeight, "
        "behavior: 'instant'})",
        share_scrolled,
    )
    places = page.evaluate(_TEXTS)
    page.add_script_tag(url=script)
    panel = page.locator("aigents-frame aside")
    panel.wait_for()
    moved = zip(places, page.evaluate(_TEXTS), strict=True)
    covered = zip(clickable, page.evaluate(_SURVEY), strict=True)
    faults = {
        "texts moved": sum(abs(x - u) + abs(y - v) > 1 for (x, y), (u, v) in moved),
        "links covered": sum(was and not still for was, still in covered),
        "out of reach": int(not panel.evaluate(_REACHED)),
    }
    return {name: count for name, count in faults.items() if count}
