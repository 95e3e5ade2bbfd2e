from django.urls import path

from personalization.feed.offline import views

app_name = "offline"
urlpatterns = [
    path("manifest.webmanifest", views.manifest, name="manifest"),
    path("service-worker.js", views.worker, name="worker"),
    path("share/", views.share, name="share"),
    path("settings/app/", views.app, name="app"),
]
