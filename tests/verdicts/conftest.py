import pytest

from tests.support.results import Results


@pytest.fixture
def results(db):
    return Results()


@pytest.fixture
def verdict(api):
    def ask(baseline="main", contender="new", **query):
        reply = api.get("experiments/study/verdict/", baseline=baseline, contender=contender, **query)
        assert reply.status_code == 200, reply.content
        return reply.json()

    return ask
