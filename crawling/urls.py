from django.urls import path

from crawling import views
from crawling.choices.views import new_site
from crawling.groups import site_list, tags

app_name = "crawling"
urlpatterns = [
    path("sites/", site_list.site_list, name="sites"),
    path("sites/selection/", site_list.act_on_selection, name="selection"),
    path("sites/tags/", tags.tag_list, name="tags"),
    path("sites/tags/<int:pk>/", tags.tag_page, name="tag"),
    path("sites/tags/<int:pk>/delete/", tags.confirm_deletion, name="delete-tag"),
    path("sites/new/", new_site, name="new-site"),
    path("sites/<int:pk>/", views.site_overview, name="site"),
    path("sites/<int:pk>/pages/", views.site_pages, name="site-pages"),
    path("sites/<int:pk>/pages/<int:page_pk>/", views.stored_page, name="site-page"),
    path("sites/<int:pk>/settings/", views.site_settings, name="site-settings"),
    path("sites/<int:pk>/crawl/", views.crawl_site, name="crawl-site"),
    path("sites/<int:pk>/feed-reader/", views.fetch_as_feed, name="fetch-as-feed"),
    path("sites/<int:pk>/pause/", views.pause_site, name="pause-site"),
    path("sites/<int:pk>/unmute/", views.unmute_site, name="unmute-site"),
    path("sites/<int:pk>/remove/", views.confirm_removal, name="remove-site"),
]
