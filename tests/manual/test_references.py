"""The references name what the product has, no more and no less, and all links lead somewhere."""

import argparse
import re
from importlib import import_module

from aigents_site import environment
from aigents_site.cli import COMMANDS, Parser
from tests.support.installation import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
EVERYWHERE = {"-h", "--help", "--user", "--json"}


def options_of(name, parser):
    nested = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if nested:
        for action, inner in nested[0].choices.items():
            yield from options_of(f"{name} {action}", inner)
    else:
        shown = [each for each in parser._actions if each.help != argparse.SUPPRESS]
        yield name, {option for each in shown for option in each.option_strings} - EVERYWHERE


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def test_commands_md_lists_every_command_with_its_options():
    real = {}
    for name, command in COMMANDS.items():
        parser = Parser()
        import_module(f"aigents_site.commands.{command.module}").configure(parser)
        real.update(options_of(name, parser))
    rows = re.findall(
        r"^\| `([a-z -]+?)(?: \[?[A-Z].*?)?` (.*)", prose_of(ROOT / "docs/commands.md"), re.M
    )
    assert {name: set(re.findall(r"--[a-z-]+", rest)) for name, rest in rows} == real


def test_settings_md_lists_every_variable_that_is_read():
    cells = re.findall(r"^\| (`.*?) \|", prose_of(ROOT / "docs/settings.md"), re.M)
    assert set(re.findall(r"[A-Z_]+", " ".join(cells))) == environment.asked - {"PYTHONPATH"}


def test_links_lead_to_a_file_and_to_a_heading_in_it():
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", prose_of(target).lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_the_readme_leads_to_every_page_of_the_manual():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", prose_of(ROOT / "README.md")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}
