from django.urls import path

from personalization.alerts import mail_links, views
from personalization.feed.models import CHECKED, REMOVED

_FINDING = "alerts/<int:pk>/<int:finding_id>/<signature>"

app_name = "alerts"
urlpatterns = [
    path("settings/alerts/", views.channels, name="channels"),
    path("settings/alerts/<int:pk>/test/", views.test_channel, name="test-channel"),
    path("settings/alerts/<int:pk>/pause/", views.set_enabled, {"enabled": False}, name="pause"),
    path("settings/alerts/<int:pk>/resume/", views.set_enabled, {"enabled": True}, name="resume"),
    path("settings/alerts/<int:pk>/template/", views.template, name="template"),
    path("settings/alerts/<int:pk>/delete/", views.delete_channel, name="delete-channel"),
    path("settings/alerts/messages/<int:pk>/retry/", views.retry, name="retry"),
    path("sites/tags/<int:pk>/alerts/", views.tag, name="tag"),
    path("topics/<int:pk>/alerts/", views.topic, name="topic"),
    path("topics/<int:pk>/alerts/test/", views.test_topic, name="test-topic"),
    path(f"{_FINDING}/check/", mail_links.judge, {"value": CHECKED}, name="check"),
    path(f"{_FINDING}/remove/", mail_links.judge, {"value": REMOVED}, name="remove"),
    path("alerts/<int:pk>/<signature>/unsubscribe/", mail_links.unsubscribe, name="unsubscribe"),
    path("alerts/<int:pk>/<signature>/confirm/", mail_links.confirm, name="confirm"),
]
