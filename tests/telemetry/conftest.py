import pytest

from apps.hosts.models import Host
from tests.support.programs import free_port


@pytest.fixture
def host(db):
    return Host.objects.create(name="db1")


@pytest.fixture
def closed_url():
    """Well-formed, on a loopback port where nothing listens."""
    return f"mysql://monitor:planted-password@127.0.0.1:{free_port()}"
