from django.urls import path

from personalization.frame.dashboard import views
from personalization.frame.serving import site_search
from personalization.frame.serving import views as public

app_name = "frame"
urlpatterns = [
    path("frame/<slug:key>/visit", public.visit, name="visit"),
    path("frame/<slug:key>/search", site_search.search, name="search"),
    path("frame/<slug:key>/click", public.click, name="click"),
    path("frame/<slug:key>/exposure", public.exposure, name="exposure"),
    path("frame/<slug:key>/frame.js", public.script, name="script"),
    path("frame/<slug:key>/search.js", public.script, {"name": "search.js"}),
    path("frame/<slug:key>/banners/<int:pk>/click", public.follow_banner),
    path("frame/<slug:key>/banners/<int:pk>/image", public.banner_image),
    path("hosts/", views.host_list, name="hosts"),
    path("hosts/<int:pk>/", views.overview, name="host"),
    path("hosts/<int:pk>/gain/", views.gain, name="gain"),
    path("hosts/<int:pk>/searches/", views.searches, name="searches"),
    path("hosts/<int:pk>/knowledge/", views.knowledge, name="knowledge"),
    path("hosts/<int:pk>/<slug:name>.csv", views.export, name="export"),
    # Below the tab that shows its first rows, which thus stays the current one.
    *(
        path(f"hosts/<int:pk>/{tab}reports/<slug:name>/", views.whole_report)
        for tab in ("", "searches/", "knowledge/")
    ),
    path("hosts/<int:pk>/import/", views.import_visits, name="import"),
    path("hosts/<int:pk>/banners/", views.banner_list, name="banners"),
    path("hosts/<int:pk>/banners/new/", views.edit_banner, name="new-banner"),
    path("hosts/<int:pk>/banners/<int:banner_id>/", views.edit_banner, name="banner"),
    path(
        "hosts/<int:pk>/banners/<int:banner_id>/delete/", views.remove_banner, name="delete-banner"
    ),
    path("hosts/<int:pk>/updates/", views.updates, name="updates"),
    path("hosts/<int:pk>/updates/<int:update_id>/", views.updates, name="update"),
    path("hosts/<int:pk>/setup/", views.setup, name="setup"),
    path("hosts/<int:pk>/preview/", views.preview, name="preview"),
    path("hosts/<int:pk>/delete/", views.delete, name="delete"),
]
