from django.urls import path

from personalization.things import views

app_name = "things"
urlpatterns = [
    path("things/", views.index, name="index"),
    path("things/calendar/", views.subscribe, name="subscribe"),
    path("feeds/<int:pk>/<slug:secret>.ics", views.calendar, name="calendar"),
]
