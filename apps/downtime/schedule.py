from typing import Any

SCHEDULE: dict[str, Any] = {}
