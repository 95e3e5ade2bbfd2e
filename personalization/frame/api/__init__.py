"""/api/v1/hosts/ and /api/v1/banners/"""

from rest_framework.routers import SimpleRouter

from personalization.frame.api.banners import BannerViewSet
from personalization.frame.api.hosts import HostViewSet

router = SimpleRouter()
router.register("hosts", HostViewSet, basename="api-host")
router.register("banners", BannerViewSet, basename="api-banner")
urlpatterns = router.urls
