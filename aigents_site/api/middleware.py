"""Answers for requests that reach no view."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from aigents_site.middleware import Handler


def refuse_nul(get_response: Handler) -> Handler:
    """No URL of ours holds a NUL, and PostgreSQL raises an error when asked to look for one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        query = request.META.get("QUERY_STRING", "")
        if "\0" in request.path or "\0" in query or "%00" in query:
            return JsonResponse({"detail": "A URL cannot hold the character U+0000."}, status=400)
        return get_response(request)

    return middleware


def mistyped_routes(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.resolver_match or not request.path.startswith("/api/"):
            return response
        if response.status_code == 404:
            return JsonResponse({"detail": "There is no such route. See /api/v1/docs/"}, status=404)
        if response.status_code == 301:
            # The slash was missing. After a 301, clients would turn their POST into a GET.
            response.status_code = 308
        return response

    return middleware
