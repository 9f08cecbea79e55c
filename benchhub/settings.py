"""Django's settings. What users may set is listed in docs/running.md."""

import socket

from benchhub import environment, secret_key
from benchhub.assets import ASSETS, checksum

BENCHHUB_HOME = environment.home_folder()
BENCHHUB_REDIS_URL = environment.redis_url()
BENCHHUB_URL = environment.text("BENCHHUB_URL").rstrip("/")
BENCHHUB_PUBLIC_READ = environment.flag("BENCHHUB_PUBLIC_READ")
BENCHHUB_MAX_UPLOAD_MB = environment.count("BENCHHUB_MAX_UPLOAD_MB", 512)
BENCHHUB_WEB_PROCESSES = environment.count("BENCHHUB_WEB_PROCESSES", 2)
BENCHHUB_WEB_THREADS = environment.count("BENCHHUB_WEB_THREADS", 16, least=2)
BENCHHUB_RAW_DAYS = environment.count("BENCHHUB_RAW_DAYS", 14)
BENCHHUB_ROLLUP_DAYS = environment.count("BENCHHUB_ROLLUP_DAYS", 400)
BENCHHUB_SOURCES_PER_WORKER = environment.count("BENCHHUB_SOURCES_PER_WORKER", 2000)
# Without Redis there is one machine, and a laptop's name changes with its network.
BENCHHUB_WORKER_NAME = environment.text("BENCHHUB_WORKER_NAME") or (
    socket.gethostname() if BENCHHUB_REDIS_URL else "local"
)

BENCHHUB_TRUSTED_PROXIES = environment.networks("BENCHHUB_TRUSTED_PROXIES")
BENCHHUB_SSO_HEADER = environment.sso_header()
BENCHHUB_SSO_ROLE = environment.choice("BENCHHUB_SSO_ROLE", "viewer", "uploader", "operator")

SECRET_KEY = secret_key.present(BENCHHUB_HOME)
BENCHHUB_OLD_SECRET_KEY = secret_key.previous(BENCHHUB_HOME)
DEBUG = False
ALLOWED_HOSTS = environment.names("BENCHHUB_ALLOWED_HOSTS", "localhost,127.0.0.1,[::1]")
DATABASES = {
    "default": {**environment.database(BENCHHUB_HOME), "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if environment.flag("BENCHHUB_BEHIND_TLS_PROXY"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = 365 * 86400
    # Both concern only names beneath BenchHub's own.
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "apps.web",
    "apps.accounts",
    "apps.hosts",
    "apps.downtime",
    "apps.telemetry",
    "apps.runs",
    "apps.comparisons",
    "apps.history",
    "apps.alerts",
    "apps.live",
    "apps.status",
    "apps.dashboard",
]
MIDDLEWARE = [
    "benchhub.web.middleware.healthz",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "benchhub.web.middleware.content_security_policy",
    "apps.web.zones.pages_in_reader_zone",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "apps.accounts.page_access.PageAccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "benchhub.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "apps.accounts.page_access.actor_context",
            ],
            "builtins": ["apps.web.templatetags.times"],
        },
    }
]

# Browsers keep the files without asking again, and an upgrade shows at once, since it changes their address.
STATIC_URL = f"/static/{checksum(ASSETS / 'static')}/"
WHITENOISE_MAX_AGE = 365 * 24 * 3600
STATICFILES_DIRS = [ASSETS / "static"]
# Served from where they lie, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "experiments"
LOGOUT_REDIRECT_URL = "sign-in"
# Cookies ignore the port, so the default names would clash with other Django sites on localhost.
SESSION_COOKIE_NAME = "benchhub_session"
CSRF_COOKIE_NAME = "benchhub_csrf"

USE_I18N = False
TIME_ZONE = "UTC"
# The upload reader counts files itself, against the limit that also holds for archives.
DATA_UPLOAD_MAX_NUMBER_FILES = None

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "apps.accounts.api_access.BearerAuthentication",
        "apps.accounts.api_access.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["apps.accounts.api_access.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["benchhub.web.api_defaults.JsonRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "benchhub.web.api_defaults.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "benchhub.web.api_defaults.ByIdPagination",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "benchhub.web.errors.api_exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "BenchHub API",
    "VERSION": "1",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. An error is a 4xx whose `detail` names the cause.",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["apps.accounts.api_access.HasRole"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain"},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Below ERROR, Django logs the path of each refused request, and a path can hold a one-time link.
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # It logs a traceback for each failed connection, which the source already shows as its error.
        "paramiko": {"level": "CRITICAL"},
        # These quote the URLs that they call, which are secrets. A channel shows its error, masked.
        **{name: {"handlers": ["nowhere"], "propagate": False} for name in ("apprise", "urllib3")},
    },
}
