"""The page on which files are imported and the user's data is downloaded."""

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.requests import UserRequest
from aigents_lib.users import User
from personalization.imports.exporter import FORMATS, as_file
from personalization.imports.importer import import_upload


def index(request: UserRequest) -> HttpResponse:
    context: dict[str, object] = {}
    if request.method == "POST":
        try:
            context["report"] = import_upload(request.user, request.FILES.getlist("file"))
        except (BadInputError, WorkFailedError) as error:
            context["error"] = str(error)
    return render(request, "imports/index.html", context)


def download(request: UserRequest, extension: str) -> StreamingHttpResponse:
    return export_response(request.user, extension)


def export_response(user: User, extension: str) -> StreamingHttpResponse:
    if extension not in FORMATS:
        raise Http404(f"The formats are {', '.join(FORMATS)}.")
    name = f"aigents-{timezone.localdate()}.{extension}"
    return StreamingHttpResponse(
        as_file(user, extension),
        content_type=f"{FORMATS[extension].content_type}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
