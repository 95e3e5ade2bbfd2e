from django.urls import path

from crawling.images import views

app_name = "images"
urlpatterns = [path("images/<str:token>", views.image, name="image")]
