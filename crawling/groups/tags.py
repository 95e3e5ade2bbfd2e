"""The pages of a user's tags."""

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation
from search.forms import errors_shown_on
from search.tags import LONGEST_NAME, delete_tag, rename_tag


class NameForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)


def tag_list(request: UserRequest) -> HttpResponse:
    tags = request.user.tags.annotate(site_count=Count("sites")).order_by("folded")
    return render(request, "crawling/tags.html", {"tags": tags})


def tag_page(request: UserRequest, pk: int) -> HttpResponse:
    tag = get_object_or_404(request.user.tags, pk=pk)
    form = NameForm(request.POST or None, initial={"name": tag.name})
    if form.is_valid():
        with errors_shown_on(form, "name"):
            rename_tag(tag, form.cleaned_data["name"])
            messages.success(request, "The tag was renamed.")
            return redirect("crawling:tag", pk)
    context = {"tag": tag, "form": form, "topics": tag.topics.order_by("pk")}
    return render(request, "crawling/tag.html", context)


def confirm_deletion(request: UserRequest, pk: int) -> HttpResponse:
    tag = get_object_or_404(request.user.tags, pk=pk)
    if request.method == "POST":
        delete_tag(tag)
        messages.success(request, f"Deleted the tag {tag}.")
        return redirect("crawling:tags")
    effect = "Its sites and their findings stay. Its feed and its alert rule go with it."
    if count := tag.topics.count():
        effect += f" The topics that follow it ({count:,}) no longer apply to its sites."
    back = reverse("crawling:tag", args=[pk])
    return confirmation(request, f"Delete the tag {tag}?", effect, "Delete the tag", back)
