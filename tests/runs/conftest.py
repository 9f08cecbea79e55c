import pytest

from apps.runs import tasks


@pytest.fixture
def no_worker(monkeypatch):
    """Messages are lost. The list has the uploads that they named."""
    lost = []
    monkeypatch.setattr(tasks.import_upload, "delay", lost.append)
    return lost
