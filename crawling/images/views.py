"""Serves our copies of images."""

from django.http import Http404, HttpRequest, HttpResponse


def image(request: HttpRequest, token: str) -> HttpResponse:
    raise Http404
