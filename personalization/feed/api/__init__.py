"""The API's routes for findings, feedback and trust."""

from rest_framework.routers import SimpleRouter

from personalization.feed.api.findings import FindingViewSet
from personalization.feed.api.trust import TrustViewSet

router = SimpleRouter()
router.register("findings", FindingViewSet, basename="finding")
router.register("trust", TrustViewSet, basename="trust")
urlpatterns = router.urls
