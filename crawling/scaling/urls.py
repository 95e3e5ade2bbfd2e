from django.urls import path

from crawling.scaling import views

app_name = "scaling"
urlpatterns = [
    path("settings/operations/", views.operations, name="operations"),
    path("metrics", views.metrics, name="metrics"),
]
