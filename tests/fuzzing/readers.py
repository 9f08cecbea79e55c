"""Coverage-guided fuzzing of all that reads an upload: python -m tests.fuzzing.readers [libFuzzer's options]

A finding is a crash, a hang, a fault that a reader blames on itself, or a result that is not valid JSON.
"""

import json
import logging
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["apps"]):
    from apps.client.inspection import as_json_bytes, inspect_paths
    from apps.formats.options import ReadOptions

FIXTURES = Path(__file__).parents[1] / "fixtures"
MAX_INPUT = 4096


class Raising(logging.Handler):
    def emit(self, record):
        raise SystemExit(f"{record.getMessage()}\n{logging.Formatter().formatException(record.exc_info)}")


def seed_corpus(corpus):
    """The head and the tail of each fixture, where the headers and the summaries are."""
    for number, path in enumerate(path for path in FIXTURES.rglob("*") if path.is_file()):
        data, half = path.read_bytes(), MAX_INPUT // 2
        if path.parent.name != "installations":
            (corpus / str(number)).write_bytes(data if len(data) <= MAX_INPUT else data[:half] + data[-half:])


def main():
    folder = Path(tempfile.mkdtemp(prefix="benchhub-fuzzing-"))
    (corpus := folder / "corpus").mkdir()
    seed_corpus(corpus)
    logging.getLogger("apps").addHandler(Raising(logging.ERROR))
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's overflows and divisions by zero

    def read(data):
        (folder / "input").write_bytes(data)
        inspection = inspect_paths([folder / "input"], ReadOptions(), "normal")
        json.loads(as_json_bytes(inspection, with_series=True))
        json.dumps([fields for fields, _ in inspection.runs], allow_nan=False, default=str)

    options = [
        f"-max_len={MAX_INPUT}",
        "-timeout=20",
        "-rss_limit_mb=1500",
        f"-artifact_prefix={folder}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *options, *sys.argv[1:]], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
