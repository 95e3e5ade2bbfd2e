from django.urls import path

from personalization.feed import offline, people, views

app_name = "feed"
urlpatterns = [
    path("", views.index, name="index"),
    path("news/act/", views.act, name="act"),
    path("news/status/", views.status, name="status"),
    path("news/<int:pk>/text/", views.whole_text, name="text"),
    path("news/<int:pk>/story/", views.story, name="story"),
    path("news/<int:pk>/article/", views.article, name="article"),
    path("people/", people.people, name="people"),
    path("people/<int:pk>/accept/", people.accept, name="accept-trust"),
    path("people/<int:pk>/end/", people.end, name="end-trust"),
    path("manifest.webmanifest", offline.manifest, name="manifest"),
    path("service-worker.js", offline.worker, name="worker"),
    path("share/", offline.share, name="share"),
    path("settings/app/", offline.app, name="app"),
]
