from django.urls import path

from crawling.leads import views

app_name = "leads"
urlpatterns = [
    path("sites/<int:pk>/leads/", views.site_leads, name="site"),
    path("sites/<int:pk>/leads/new/", views.edit_lead, name="new"),
    path("sites/<int:pk>/leads/<int:lead_id>/", views.edit_lead, name="edit"),
    path("sites/<int:pk>/leads/<int:lead_id>/delete/", views.delete_lead, name="delete"),
    path("sites/<int:pk>/leads/forms/<int:form_id>/", views.lead_from_form, name="form"),
    path("sites/<int:pk>/leads/forms/<int:form_id>/decide/", views.decide_form, name="decide"),
    path("sites/<int:pk>/access/", views.site_access, name="access"),
]
