from django.urls import path

from crawling.paths import views

app_name = "paths"
urlpatterns = [
    path("sites/<int:pk>/paths/", views.site_paths, name="site"),
    path("sites/<int:pk>/paths/forget/", views.forget_path, name="forget"),
]
