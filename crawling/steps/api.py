"""/api/v1/sites/ID/steps/"""

from base64 import b64encode
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from aigents_lib.api import validated
from crawling.leads.api import OfSite
from crawling.net.steps import ACTIONS, DEFAULT_LOADS, Step
from crawling.steps import edits
from crawling.steps.models import StepReport


class StepSerializer(serializers.Serializer[Any]):
    action = serializers.CharField(help_text=f"One of {', '.join(ACTIONS)}.")
    target = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="A visible text or label, a CSS selector, or the address to open.",
    )
    value = serializers.CharField(
        default="",
        allow_blank=True,
        trim_whitespace=False,
        help_text=f"The text, the option, the seconds to wait, or the most loads ({DEFAULT_LOADS})."
        " A secret is never shown. Left empty, it is the stored one with the same target.",
    )
    optional = serializers.BooleanField(default=False, help_text="Skip it if it is not there.")


class StepOutcomeSerializer(serializers.Serializer[Any]):
    error = serializers.CharField(read_only=True, help_text="Names the step that failed.")
    notice = serializers.CharField(read_only=True, help_text="A limit that was hit.")
    picture = serializers.CharField(read_only=True, help_text="The page, as JPEG in base64.")


class StepsSerializer(StepOutcomeSerializer):
    steps = StepSerializer(many=True)


class StepTrialSerializer(StepOutcomeSerializer):
    results = serializers.ListField(
        child=serializers.CharField(), help_text="Of those that passed."
    )
    texts = serializers.ListField(child=serializers.CharField(), help_text="The first lines.")


class StepsView(OfSite):
    serializer_class = StepsSerializer

    @extend_schema(summary="Show the steps, and how they went in the last crawl")
    def get(self, request: Request, site_id: int) -> Response:
        report = StepReport.objects.filter(site=self.site).first() or StepReport()
        steps = [edits.without_secret(step) for step in edits.steps_of(self.site)]
        return Response({"steps": steps, **_told(report.error, report.notice, report.picture)})

    @extend_schema(summary="Replace the steps")
    def put(self, request: Request, site_id: int) -> Response:
        edits.set_steps(self.site, edits.with_stored_secrets(self.site, _asked(request)))
        return self.get(request, site_id)


class StepTrialView(OfSite):
    @extend_schema(
        summary="Try steps, storing nothing", request=StepsSerializer, responses=StepTrialSerializer
    )
    def post(self, request: Request, site_id: int) -> Response:
        trial = edits.try_steps(self.site, edits.with_stored_secrets(self.site, _asked(request)))
        outcome = trial.outcome
        told = _told(outcome.error, outcome.notice, outcome.picture)
        return Response({"results": outcome.results, "texts": trial.texts, **told})


def _asked(request: Request) -> list[Step]:
    return [Step(**each) for each in validated(StepsSerializer, request.data)["steps"]]


def _told(error: str, notice: str, picture: bytes | memoryview) -> dict[str, str]:
    return {"error": error, "notice": notice, "picture": b64encode(picture).decode()}


urlpatterns = [
    path("sites/<int:site_id>/steps/", StepsView.as_view()),
    path("sites/<int:site_id>/steps/try/", StepTrialView.as_view()),
]
