import os
from pathlib import Path

import pytest

from tests.collectors.polling import growth_during
from tests.support.monitored_databases import mariadb_server
from tests.support.programs import free_port

PROVIDER = Path("/usr/lib/galera/libgalera_smm.so")  # Debian's mariadb-server depends on it


@pytest.mark.skipif(not PROVIDER.exists() or "TEST_MYSQLD" in os.environ, reason="Needs Debian's galera-4")
def test_a_galera_node_shows_its_flow_control(probe):
    with mariadb_server(
        "--wsrep-on",
        f"--wsrep-provider={PROVIDER}",
        "--wsrep-cluster-address=gcomm://",
        "--wsrep-node-address=127.0.0.1",
        f"--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{free_port()};gcache.size=4M",
        "--wsrep-sst-auth=sst:hunter2",
        "--binlog-format=ROW",
    ) as server:
        growth = growth_during(probe(server.url()), lambda: server.sql("CREATE DATABASE shop"))
        variables = probe(server.url()).poll_slow().variables
    quiet = (
        "paused_pct",
        "pauses_sent_per_s",
        "pauses_received_per_s",
        "receive_queue",
        "send_queue",
        "conflicts_per_s",
    )
    assert {name: value for name, value in growth.items() if "galera" in name} == {
        "mysql.galera.cluster_size": 1,
        **{f"mysql.galera.{name}": 0 for name in quiet},
    }
    assert variables["wsrep_sst_auth"] == "***"
    assert "gcs.fc_limit" in variables["wsrep_provider_options"]
