"""Hides the server variables that may hold a password, since every viewer sees the rest."""

import re

HIDDEN = "***"
SECRET_NAME = re.compile(
    r"(password|passwd|pwd|passphrase|secret|token|access_key|api_key|secret_key|sst_auth|conninfo)$"
    r"|_command$|^init_(connect|slave|replica)$"
)
SECRET_VALUE = re.compile(r"(password|passwd|pwd|secret)\s*=\s*[^\s;]|://[^/\s]*:[^/\s]*@", re.IGNORECASE)
HARMLESS_VALUES = ("", "ON", "OFF", "on", "off", "(disabled)")


def shown_value(name: str, value: str) -> str:
    is_secret = SECRET_NAME.search(name.lower()) or SECRET_VALUE.search(value)
    # PostgreSQL cannot store a NUL.
    return HIDDEN if is_secret and value not in HARMLESS_VALUES else value.replace("\0", "")
