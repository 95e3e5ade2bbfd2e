"""Users' specialist terms, which win over the general dictionary in Chinese segmentation."""

from search.models import SpecialistTerm


def terms_for(source_id: int) -> frozenset[str]:
    """Those of all its subscribers, since a source is indexed once."""
    terms = SpecialistTerm.objects.filter(user__subscriptions__source=source_id)
    return frozenset(terms.values_list("text", flat=True))


def terms_of(user_id: int) -> frozenset[str]:
    return frozenset(SpecialistTerm.objects.filter(user=user_id).values_list("text", flat=True))
