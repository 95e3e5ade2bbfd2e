from django.urls import path

from search import views

app_name = "search"
urlpatterns = [
    path("topics/", views.topic_list, name="topics"),
    path("topics/new/", views.edit_topic, name="new-topic"),
    path("topics/<int:pk>/", views.edit_topic, name="topic"),
    path("topics/<int:pk>/delete/", views.confirm_deletion, name="delete-topic"),
]
