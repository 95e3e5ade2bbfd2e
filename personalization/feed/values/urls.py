from django.urls import path

from personalization.feed.values import views

app_name = "values"
urlpatterns = [
    path("topics/<int:pk>/values/", views.topic_values, name="topic"),
    path("topics/<int:pk>/values.csv", views.download, name="csv"),
]
