"""The product's settings in a scratch folder, whatever the developer's own environment says."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("BENCHHUB_")]:
    del os.environ[name]
os.environ["BENCHHUB_HOME"] = tempfile.mkdtemp(prefix="benchhub-test-")
atexit.register(shutil.rmtree, os.environ["BENCHHUB_HOME"], ignore_errors=True)

from benchhub.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed

if os.environ.get("TEST_DATABASE") == "postgresql":
    # conftest.py starts the server and fills in the rest.
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}}
else:
    # A file, since the in-memory default does not lock as the real database does.
    DATABASES["default"]["TEST"] = {"NAME": BENCHHUB_HOME / "test.sqlite3"}  # noqa: F405
