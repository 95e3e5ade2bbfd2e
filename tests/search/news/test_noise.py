import pytest

from search.news.noise import steady


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Posted 3 hours ago by Ann", "Posted just now by Ann"),
        ("Posted 1 day, 2 hours ago", "Posted 5m ago"),
        ("Gepostet vor 3 Stunden", "Gepostet vor einem Tag"),
        ("发布于 3小时前", "发布于 刚刚"),
        ("Views: 1,204", "Views: 1.3k"),
        ("Bridge opens | 12 comments", "Bridge opens | 1 comment"),
        ("You are visitor number 1041", "You are visitor number 1042"),
        ("Bridge opens: 12 points, 3 comments", "Bridge opens: 20 points, no comments"),
        ("Visitors today: 11", "Visitors today: 12"),
        ("11 people viewed this", "12 people viewed this"),
        ("Offer ends in 2h 11m", "Offer ends in 1h 5m"),
        ("Built Tue Mar 4 10:11:00 2025", "Built Wed Mar 5 09:00:01 2025"),
        ("Current time: 10:15", "Current time: 11:02 pm"),
        ("Page generated in 0.021 seconds", "Page generated in 1.4 seconds"),
    ],
)
def test_noise_is_left_out(one, other):
    assert steady(one) == steady(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The gate opens at 9:30", "The gate opens at 10:30"),
        ("She bought 1,000 shares of Acme", "She bought 2,000 shares of Acme"),
        ("The museum had 5,000 visitors in May", "The museum had 6,000 visitors in May"),
        ("Acme sold 100 shares.", "Acme sold 900 shares."),
        ("Leeds has 12 points", "Leeds has 15 points"),
        ("Rated 4 stars", "Rated 3 stars"),
        ("The shop opens today", "The shop opens"),
        ("Delivery takes 3 days", "Delivery takes 5 days"),
        ("Updated 2025-03-03", "Updated 2025-03-04"),
        ("Tonight: -5", "Tonight: 5"),
        ("-5 degrees tonight", "5 degrees tonight"),
    ],
)
def test_facts_are_kept(one, other):
    assert steady(one) != steady(other)
