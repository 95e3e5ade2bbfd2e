"""Django's settings, from the environment. docs/settings.md lists the variables."""

from logging.config import dictConfig
from pathlib import Path
from urllib.parse import urlsplit

from aigents_site import backends, datadir, environment

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates and static files inside this package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

environment.limit_math_threads()

DATA_DIR = environment.data_dir()
_STORED_KEY = datadir.secret_key(DATA_DIR)
SECRET_KEY = environment.text("AIGENTS_SECRET_KEY", _STORED_KEY)
DEBUG = False
# A topic's form has a checkbox for each site.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

PUBLIC_URL = environment.origin("AIGENTS_PUBLIC_URL", datadir.last_address(DATA_DIR))
ALLOW_NETWORKS = environment.networks("AIGENTS_ALLOW_NETWORKS")
PROXIES = environment.proxies()
NO_PROXY = environment.in_either_case("NO_PROXY").replace(",", " ").split()
HOST_DELAY = environment.number("AIGENTS_HOST_DELAY", 1.0)
CRAWLS_AT_ONCE: int | None = None  # in one engine; a worker sets it from --crawlers
RATE_LIMITS = environment.switch("AIGENTS_RATE_LIMITS", default=True)
CHROMIUM = environment.text("AIGENTS_CHROMIUM")
EMBEDDING_MODEL = environment.text("AIGENTS_EMBEDDING_MODEL")
TELEGRAM_TOKEN = environment.text("AIGENTS_TELEGRAM_TOKEN")
TELEGRAM_API = environment.text("AIGENTS_TELEGRAM_API", "https://api.telegram.org").rstrip("/")
IMAP_URL = environment.text("AIGENTS_IMAP_URL")
REPLY_ADDRESS = environment.text("AIGENTS_REPLY_ADDRESS")
METRICS_TOKEN = environment.text("AIGENTS_METRICS_TOKEN")
REDIS_URL = backends.redis_url()
CACHES = backends.caches(REDIS_URL)
CELERY_APP = "aigents_site.celery.app"

ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    urlsplit(PUBLIC_URL).hostname or "localhost",
    *environment.words("AIGENTS_ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_ENGINE = "aigents_site.accounts.sessions"
SESSION_COOKIE_NAME = "aigents_session"
CSRF_COOKIE_NAME = "aigents_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
if SESSION_COOKIE_SECURE:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^health/?$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # These two would bind every other site under the operator's domain to HTTPS too.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

OUR_APPS = [
    "aigents_site.accounts",
    "search",
    "search.index",
    "search.news",
    "crawling",
    "crawling.net",
    "crawling.images",
    "crawling.paths",
    "crawling.folders",
    "crawling.leads",
    "crawling.steps",
    "crawling.regions",
    "crawling.notices",
    "aigents_site.scaling",
    "personalization.feed",
    "personalization.alerts",
    "personalization.chat",
    "personalization.searches",
    "personalization.graph",
    "personalization.imports",
    "aigents_site.storage",
    "personalization.suggestions",
    "personalization.syndication",
    "personalization.terms",
    "personalization.things",
    "personalization.frame",
]
INSTALLED_APPS = [
    *OUR_APPS,
    # The URLs load the admin classes, so that commands and workers start without them.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "rest_framework",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "aigents_site.middleware.content_security_policy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "aigents_site.middleware.refuse_nul",
    "aigents_site.middleware.mistyped_routes",
    "aigents_site.middleware.flush_before_answering",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "aigents_site.middleware.inert_controls",
    "aigents_site.middleware.user_time_zone",
    "aigents_site.accounts.submissions.SubmitOnce",
]
ROOT_URLCONF = "aigents_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"sizes": "aigents_site.storage.sizes"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

_SQLITE = {"ENGINE": "aigents_site.database.sqlite", "NAME": DATA_DIR / datadir.STORE_FILE}
DATABASES = {"default": {**(backends.postgres() or _SQLITE), "CONN_MAX_AGE": 600}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "/"

TIME_ZONE = "UTC"
USE_I18N = False

EMAIL_URL = environment.text("AIGENTS_EMAIL_URL")
DEFAULT_FROM_EMAIL = environment.text("AIGENTS_EMAIL_FROM", "aigents@localhost")
EMAIL_TIMEOUT = 30
globals().update(backends.mail_server())

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["aigents_site.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "aigents_site.api.pagination.CursorPaging",
    "DEFAULT_THROTTLE_CLASSES": ["aigents_site.api.throttle.UserThrottle"],
    "DEFAULT_SCHEMA_CLASS": "aigents_site.api.schema.AutoSchema",
    "DEFAULT_PARSER_CLASSES": ["aigents_site.api.parsers.JSONParser"],
    "DEFAULT_METADATA_CLASS": None,
    "URL_FORMAT_OVERRIDE": None,
    # Our `url` fields are addresses that users gave, which must not become a Location header.
    "URL_FIELD_NAME": "api_url",
    "EXCEPTION_HANDLER": "aigents_site.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Aigents",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "aigents_site.logs.Formatter"}},
    "filters": {"faults": {"()": "aigents_site.logs.StorageFaultFilter"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["faults"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Its warnings are 404s, whose paths may hold a mistyped secret.
    "loggers": {"django.request": {"level": "ERROR"}},
}
# Django would first set up its own handlers, which we do not use, and load templates for them.
LOGGING_CONFIG = None
dictConfig(LOGGING)
