"""The Markdown summary, for a ticket, a wiki or a pull request."""

import re
from collections.abc import Iterator
from itertools import islice

from markdown_it import MarkdownIt

from apps.comparisons.differences import Differences
from apps.comparisons.differences.layout import parts_of
from apps.comparisons.explanations.model import GapExplanation
from apps.comparisons.explanations.page import is_worth_showing, why_of, why_tables
from apps.comparisons.exports.report import ExperimentReport, ReportSection
from apps.comparisons.notes import markdown, written_notes
from apps.comparisons.tables import ReportTable, written
from apps.comparisons.verdicts.export import VerdictExport

MAX_ROWS = 200
# Anything that could open markup, a mention or a link; `_` cannot within a word.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&#@$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|\A[-+=]|(?<=\d)[.)](?= )"
)


class _LenientMarkdown(MarkdownIt):
    """A parser that accepts every link, as the most lenient of other programs would."""

    def validateLink(self, url: str) -> bool:
        return True


def text(value: str) -> str:
    """Escapes text for Markdown, on one line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(value.split()))


def table(shown: ReportTable) -> str:
    rows = list(islice(shown.rows, MAX_ROWS + 1))
    lines = [
        [text(column.title) for column in shown.columns],
        ["---" if column.style == "text" else "--:" for column in shown.columns],
        *(
            [text(written(value, column.style)) for value, column in zip(row, shown.columns, strict=True)]
            for row in rows[:MAX_ROWS]
        ),
    ]
    cut = f"\n\nOnly the first {MAX_ROWS} rows are shown." if rows[MAX_ROWS:] else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + cut


def note(source: str) -> str:
    """Returns a note as a block quote, so that nothing it opens reaches past it.

    A note with HTML, images or scripts is fenced as code.
    """
    found: dict = {}
    blocks = _LenientMarkdown("js-default", {"html": True}).parse(source, found)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    active = any(token.type in ("html_block", "html_inline", "image") for token in tokens)
    # A definition would reach the other notes.
    if active or found.get("references") or not all(map(markdown.validateLink, links)):
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", source)))
        source = f"{fence}\n{source}\n{fence}"
    # Four columns, so that tabs keep their stops and the quoted text parses as it did above.
    return "\n".join(f"  > {line}" for line in re.split(r"\r\n?|\n", source))


def summary(report: ExperimentReport) -> str:
    return "\n\n".join(filter(None, _blocks(report))) + "\n"


def _blocks(report: ExperimentReport) -> Iterator[str]:
    experiment = report.study.experiment
    yield f"# {text(str(experiment))}"
    yield from _verdict(report.verdict) if report.verdict else [text(report.conclusion)]
    yield text(report.stall_sentence)
    yield text(experiment.description)
    yield text(report.study.filter_sentence)
    yield from _why(why_of(report.study))
    printed: set[str] = set()
    for section in report.sections:
        yield from _section(section, printed)
    if found := report.differences:
        yield "## What differs"
        yield from _settings(found)
        yield from (text(sentence) for sentence in (*found.warnings, *found.notes) if sentence not in printed)
    for number, written_note in enumerate(written_notes(report.study)):
        yield "" if number else "## Notes"
        yield f"{text(written_note.author)}, {written_note.created_at:%Y-%m-%d}:"
        yield note(written_note.text)


def _settings(found: Differences) -> Iterator[str]:
    parts = parts_of(found)
    yield from (table(part.table(found.variants)) for part in parts if not part.title)
    folded = [f"{part.title.lower()} ({part.count:,})" for part in parts if part.title]
    yield f"Left out here, and listed in `settings.csv`: {'; '.join(folded)}." if folded else ""
    yield "" if parts else "Nothing that the files state."


def _verdict(verdict: VerdictExport) -> Iterator[str]:
    found, tables = verdict.answer, verdict.tables
    if verdict.conclusion.ranking[2:]:
        yield text(verdict.conclusion.sentence)
        yield table(tables["ranking"])
    yield f"**{found.headline.capitalize()}:** {text(found.sentence)}"
    yield text(" ".join(verdict.notes))
    yield table(tables["overall"]) if found.by else ""
    yield table(tables["verdict"]) if found.cells else ""


def _why(why: GapExplanation | None) -> Iterator[str]:
    if why and is_worth_showing(why):
        yield "## Why"
        yield text(" ".join([why.sentence, *why.observations, *why.would_help]))
        yield from (f"{text(one.title)}:\n\n{table(one)}" for one in why_tables(why))


def _section(section: ReportSection, printed: set[str]) -> Iterator[str]:
    figure = section.figure
    yield f"## {text(section.name or figure.title or 'Results')}"
    yield text(
        " ".join(
            [f"{figure.title}."] * bool(section.name and figure.title) + figure.caption + figure.findings
        )
    )
    yield text(section.filter_sentence)
    yield text(figure.empty or "")
    yield from (f"**Warning:** {text(warning)}" for warning in figure.warnings if warning not in printed)
    printed.update(figure.warnings)
    by_name = {one.name: one.without(section.hidden) for one in figure.tables}
    main = by_name.get("matrix") or (None if "percentiles" in by_name else by_name.get("numbers"))
    yield table(main) if main else ""
    for one in by_name.values():
        yield f"{text(one.title)}:\n\n{table(one)}" if one.prominent else ""
    yield from (text(sentence) for sentence in figure.remarks if sentence not in printed)
    printed.update(figure.remarks)
