from django.urls import path

from crawling.steps import views

app_name = "steps"
urlpatterns = [
    path("sites/<int:pk>/steps/", views.site_steps, name="site"),
    path("sites/<int:pk>/steps/picture/", views.failure_picture, name="picture"),
]
