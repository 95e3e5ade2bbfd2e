"""/api/v1/trust/"""

from typing import TYPE_CHECKING, Any, cast

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from personalization.feed.models import TrustLink
from personalization.feed.trust.links import accept_trust, end_trust, links_of, request_trust
from search.errors import BadInputError

if TYPE_CHECKING:
    from aigents_site.accounts.models import User


class TrustLinkSerializer(serializers.ModelSerializer[TrustLink]):
    user = serializers.CharField(
        source="trusted.username", max_length=150, help_text="Whose checkmarks are passed on."
    )
    truster = serializers.CharField(
        source="truster.username", read_only=True, help_text="Who asked for them."
    )
    accepted = serializers.BooleanField(read_only=True)

    class Meta:
        model = TrustLink
        fields = ["id", "user", "truster", "accepted", "created_at"]
        read_only_fields = ["created_at"]

    def create(self, validated_data: dict[str, Any]) -> TrustLink:
        return request_trust(self.context["request"].user, validated_data["trusted"]["username"])


@extend_schema_view(
    list=extend_schema(summary="List the trust links that you are at either end of"),
    create=extend_schema(summary="Ask to receive someone's checkmarks"),
    retrieve=extend_schema(summary="Get a trust link"),
    destroy=extend_schema(summary="Withdraw, decline or end a trust link"),
)
class TrustViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.RetrieveModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[TrustLink],
):
    queryset = TrustLink.objects.none()
    serializer_class = TrustLinkSerializer
    lookup_value_regex = "[0-9]{1,18}"

    @property
    def user(self) -> "User":
        return cast("User", self.request.user)

    def get_queryset(self) -> QuerySet[TrustLink]:
        return links_of(self.user)

    def perform_destroy(self, instance: TrustLink) -> None:
        end_trust(self.user, instance)

    @extend_schema(
        summary="Accept a request for your checkmarks",
        request=None,
        responses={
            200: TrustLinkSerializer,
            403: OpenApiResponse({"type": "object"}, "You are the one who asked"),
        },
    )
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, pk: str) -> Response:
        link = self.get_object()
        try:
            accept_trust(self.user, link)
        except BadInputError as error:
            raise PermissionDenied(str(error)) from None
        return Response(self.get_serializer(link).data)
