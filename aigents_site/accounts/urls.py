from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from aigents_site.serving.health import health

app_name = "accounts"
urlpatterns = [
    path("health", health, name="health"),
    path("health/", health),
    path("sign-in/", LoginView.as_view(template_name="admin/login.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
