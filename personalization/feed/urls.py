from django.urls import path

from personalization.feed import views
from personalization.feed.trust import views as trust

app_name = "feed"
urlpatterns = [
    path("", views.index, name="index"),
    path("news/act/", views.act, name="act"),
    path("news/status/", views.status, name="status"),
    path("people/", trust.people, name="people"),
    path("people/<int:pk>/accept/", trust.accept, name="accept-trust"),
    path("people/<int:pk>/end/", trust.end, name="end-trust"),
]
