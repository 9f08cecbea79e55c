import pytest

from benchhub.celery import app
from benchhub.processes.queues import QUEUES


@pytest.mark.parametrize("name", app.conf.beat_schedule)
def test_the_worker_that_gets_a_scheduled_task_knows_it(name):
    entry = app.conf.beat_schedule[name]
    queue = app.amqp.router.route(dict(entry.get("options", {})), entry["task"])["queue"].name
    assert entry["task"].rpartition(".")[0] in (*QUEUES[queue].task_modules, "apps.status.tasks")
