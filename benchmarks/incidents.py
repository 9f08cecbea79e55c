"""Scores the causes named for other people's data.

usage: python -m benchmarks.incidents FOLDER [--each]

With a labels.json of `{NAME: {cause, start_s, end_s}}`, the span of each NAME.csv is explained.
Without one, the first causes of all findings are counted.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from apps.analysis.analyse import analyse
from apps.analysis.causes.model import Explanation
from apps.analysis.model import RunTrace
from apps.client.local_files import gather
from apps.formats.options import ReadOptions
from apps.formats.reading import unpack
from apps.recordings.files import read_with_telemetry
from apps.recordings.model import Recording
from apps.recordings.placing import place
from apps.recordings.report import explain_run
from apps.recordings.run_context import RunContext
from apps.recordings.span_causes import span_explanation


def runs_in(folder: Path) -> Iterator[tuple[str, RunContext, list[Recording]]]:
    with tempfile.TemporaryDirectory() as scratch:
        unpacked = unpack(gather([folder], as_typed=False), Path(scratch))
        reading, telemetry = read_with_telemetry(unpacked.documents, ReadOptions())
    for index, run in enumerate(reading.runs):
        if recordings := telemetry.of_run(index):
            yield run.paths[0], RunContext(RunTrace.of(run), run.started_at, run.duration_s), recordings


def first_of(explanation: Explanation) -> tuple[str, str]:
    causes = () if explanation.guessed else explanation.causes
    return (causes[0].cause, causes[0].confidence) if causes else ("none", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", action="store_true", help="also print the sentences")
    arguments = parser.parse_args()
    listed = arguments.folder / "labels.json"
    labels = json.loads(listed.read_text()) if listed.exists() else {}
    counts: Counter[tuple[str, str, str]] = Counter()
    for path, subject, recordings in runs_in(arguments.folder):
        analysis = analyse(subject.trace)
        if label := labels.get(Path(path).stem):
            span, placed = (label["start_s"], label["end_s"]), place(subject, recordings)
            found = [(label["cause"], span_explanation(subject.trace, analysis.findings, placed, span))]
        else:
            pairs = zip(
                analysis.findings, explain_run(subject, analysis, recordings).explanations, strict=True
            )
            found = [(finding.kind, explanation) for finding, explanation in pairs if explanation]
        counts.update((what, *first_of(explanation)) for what, explanation in found)
        for (what, sentence), count in Counter((what, one.sentence) for what, one in found).most_common(
            2 * arguments.each
        ):
            print(f"{path}, {count} {what}: {sentence}")
    print("| Is | Ranked first | Confidence | Count |\n|---|---|---|---|")
    for row, count in sorted(counts.items()):
        print("|", " | ".join([*row, str(count)]), "|")


if __name__ == "__main__":
    main()
