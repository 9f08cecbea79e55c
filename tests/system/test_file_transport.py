from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Empty

from kombu import Connection

from benchhub.file_transport import Transport


@contextmanager
def work_queue(folder):
    with Connection("localhost", transport=Transport, transport_options={"folder": folder}) as connection:
        yield connection.SimpleQueue("work", no_ack=True)


def test_each_message_reaches_one_of_several_busy_readers(tmp_path):
    def write():
        with work_queue(tmp_path) as queue:
            for number in range(500):
                queue.put({"number": number, "padding": "x" * 20_000})

    def read(writing):
        numbers = []
        with work_queue(tmp_path) as queue:
            while not writing.done() or any(tmp_path.glob("*.msg")):
                with suppress(Empty):
                    numbers.append(queue.get_nowait().payload["number"])
        return numbers

    with ThreadPoolExecutor(4) as pool:
        writing = pool.submit(write)
        received = [number for numbers in pool.map(read, [writing] * 3) for number in numbers]
    assert sorted(received) == list(range(500))


def test_an_unreadable_message_is_dropped(tmp_path):
    (tmp_path / "0.work.msg").write_text('{"body": "cut sho')
    (tmp_path / "1.work.msg").write_text("[]")
    with work_queue(tmp_path) as queue:
        queue.put("whole")
        assert queue.get_nowait().payload == "whole"
    assert not any(tmp_path.iterdir())
