from contextlib import ExitStack

import pytest

from tests.faults.site import Site
from tests.faults.traffic import Traffic
from tests.support.monitored_databases import mariadb_server
from tests.support.opsview import opsview_server


@pytest.fixture(scope="package")
def mariadb():
    with mariadb_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def deployment(request):
    return request.param


@pytest.fixture
def own_disk():
    return False


@pytest.fixture
def site(tmp_path, deployment, own_disk):
    with ExitStack() as stack:
        yield Site(stack, tmp_path, deployment, own_disk)


@pytest.fixture
def traffic(site, mariadb):
    with opsview_server([], None) as opsview:
        flowing = Traffic(site.api, opsview, mariadb)
        yield flowing
        flowing.stop()
