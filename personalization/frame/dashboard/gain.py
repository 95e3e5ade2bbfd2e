"""What recommended links gain over the popular ones that held-back visits get."""

from collections import defaultdict

from django.db.models import Count, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Length, Replace

from personalization.frame.dashboard.intervals import Arm, Gain, compare
from personalization.frame.models import VisitorSession


def gains_of(visits: QuerySet[VisitorSession]) -> dict[str, Gain]:
    """By measure. Empty until both arms have visits."""
    unspaced = Replace("trail", Value(" "), Value(""), output_field=TextField())
    pages = Length("trail") - Length(unspaced) + 1
    arms = visits.filter(hold_back__range=(1, 99)).values_list("hold_back", "held_back").order_by()
    rows = arms.annotate(
        count=Count("pk"),
        followed=Count("pk", filter=Q(link_clicks__gt=0)),
        pages=Sum(pages),
        squares=Sum(pages * pages),
    )
    strata: dict[str, dict[int, dict[bool, Arm]]] = defaultdict(lambda: defaultdict(dict))
    for share, held_back, count, followed, total, squares in rows:
        strata["followed_a_link"][share][held_back] = Arm(count, followed, followed)
        strata["pages_a_visit"][share][held_back] = Arm(count, total, squares)
    gains = {
        measure: compare((each.get(False, Arm()), each.get(True, Arm())) for each in found.values())
        for measure, found in strata.items()
    }
    return {measure: gain for measure, gain in gains.items() if gain}
