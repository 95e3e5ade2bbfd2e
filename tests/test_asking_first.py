"""What cannot be undone is done only after a question."""

import re
from pathlib import Path

import pytest

from crawling.leads.models import Lead
from personalization.frame.models import Banner
from tests.support.belongings import belongings, cut_off

TEMPLATES = Path(__file__).parent.parent / "templates"
# The pages that are the question, and the buttons that lead to one.
QUESTIONS = {
    *("confirm.html", "storage/confirm.html", "accounts/delete.html"),
    *("alerts/unsubscribe.html", "alerts/judge.html", "crawling/_selection.html"),
}


def test_every_red_button_asks():
    silent = []
    for template in TEMPLATES.rglob("*.html"):
        for form in re.findall(r"<form.*?</form>", template.read_text(), re.DOTALL):
            buttons = re.findall(r"<button[^>]*\bdanger\b[^>]*>", form)
            if not all("data-confirm" in form.partition(">")[0] + each for each in buttons):
                silent.append(template.relative_to(TEMPLATES).as_posix())
    assert set(silent) <= QUESTIONS


@pytest.mark.parametrize(
    ("model", "path"),
    [(Lead, "/sites/{site}/leads/{lead}/"), (Banner, "/hosts/{host}/banners/{banner}/")],
)
def test_a_lead_or_banner_is_deleted_from_a_page_that_asks(
    signed_in, user, monkeypatch, model, path
):
    cut_off(monkeypatch)
    editor = path.format(**belongings(user, "kettle"))
    count = model.objects.count()
    assert f'href="{editor}delete/"' in signed_in.get(editor).text
    assert "Cancel" in signed_in.get(f"{editor}delete/").text
    assert model.objects.count() == count
    signed_in.post(f"{editor}delete/")
    assert model.objects.count() == count - 1
