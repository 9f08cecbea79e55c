"""Notes in Markdown. HTML in them stays text, and they load nothing from elsewhere."""

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from apps.comparisons.models import Note
from apps.comparisons.study.study import Study
from apps.formats.disclosure.audience import Audience

# Beneath the page's own h1 and h2.
TOP_HEADING = 3
NO_AUTHOR = "Note"
ALIGNMENTS = {"text-align:right": "num"}

markdown = MarkdownIt("js-default").disable("image")


def written_notes(study: Study) -> list[Note]:
    notes = list(study.experiment.written_notes.order_by("id"))
    if study.screen.audience is Audience.LINK:
        for note in notes:
            note.author = NO_AUTHOR
    return notes


def notes_of(study: Study) -> list[tuple[Note, SafeString]]:
    return [(note, as_html(note.text)) for note in written_notes(study)]


def as_html(text: str) -> SafeString:
    tokens = markdown.parse(text)
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + TOP_HEADING - 1, 6)}"
        if style := token.attrs.pop("style", None):  # the page's policy allows no inline style
            token.attrs["class"] = ALIGNMENTS.get(str(style), "")
    return SafeString(markdown.renderer.render(tokens, markdown.options, {}))
