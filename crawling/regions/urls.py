from django.urls import path

from crawling.regions import views

app_name = "regions"
urlpatterns = [
    path("sites/<int:pk>/regions/", views.site_regions, name="site"),
    path("sites/<int:pk>/regions/new/", views.edit_region, name="new"),
    path("sites/<int:pk>/regions/preview/", views.preview, name="preview"),
    path("sites/<int:pk>/regions/records/", views.records, name="records"),
    path("sites/<int:pk>/regions/<int:region_id>/", views.edit_region, name="edit"),
    path("sites/<int:pk>/regions/<int:region_id>/remove/", views.remove, name="remove"),
    path("sites/<int:pk>/regions/<int:region_id>/accept/", views.accept, name="accept"),
]
