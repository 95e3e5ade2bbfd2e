"""No URL of ours holds a NUL, and PostgreSQL raises an error when asked to look for one."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from aigents_site.middleware import Handler


def refuse_nul(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        query = request.META.get("QUERY_STRING", "")
        if "\0" in request.path or "\0" in query or "%00" in query:
            return JsonResponse({"detail": "A URL cannot hold the character U+0000."}, status=400)
        return get_response(request)

    return middleware
