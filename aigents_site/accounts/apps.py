from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "aigents_site.accounts"
    periodic = {
        "aigents_site.clock.catch_up": 30,
        "aigents_site.accounts.tasks.enqueue_owed_resets": 60,
        "aigents_site.accounts.tasks.enqueue_deletions": 20,
        "aigents_site.accounts.submissions.forget_submissions": 600,
        "aigents_site.accounts.tasks.forget_expired_sessions": 24 * 3600,
    }
