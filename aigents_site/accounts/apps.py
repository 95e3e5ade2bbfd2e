from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "aigents_site.accounts"
    verbose_name = "Accounts"
