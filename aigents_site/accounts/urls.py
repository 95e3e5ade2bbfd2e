from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

app_name = "accounts"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="admin/login.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
