import pytest

from apps.hosts.models import hosts_tagged


def test_a_host_is_added_changed_and_removed_by_name(api):
    assert api.post("hosts/", {"name": "db1.example.org", "tags": ["ssd"]}).status_code == 201
    api.patch("hosts/db1.example.org/", {"opsview_name": "DB_1"})
    assert [(host.name, host.name_in_opsview) for host in hosts_tagged("ssd")] == [
        ("db1.example.org", "DB_1")
    ]
    assert api.delete("hosts/db1.example.org/").status_code == 204
    assert api.get("hosts/").json()["results"] == []


@pytest.mark.parametrize("name", ["db1", "a/b", "..", "", "two\nlines"])
def test_a_taken_or_unusable_name_is_refused(api, name):
    api.post("hosts/", {"name": "db1"})
    reply = api.post("hosts/", {"name": name})
    assert (reply.status_code, reply.json()["fields"]) == (400, ["name"])
