"""Learns from a pattern that says what would have been worked out anyway, but for the labels' names."""

from collections.abc import Mapping, Sequence

from apps.formats.design.files import Stated
from apps.formats.design.inference import infer
from apps.formats.design.memory import Memory


def learnt_from(
    stated: Sequence[Stated], matched: Mapping[str, Mapping[str, str]], memory: Memory, experiment: str | None
) -> Memory | None:
    """Returns a memory with which inference gives these files the `matched` fields, or None if none does.

    That suits later files better than the pattern does, which knows no `run2` unless it has one.
    """
    wanted = [matched[one.path] for one in stated]
    first = infer(stated, memory, experiment, has_variant=False)
    found = [first.fields(file) for file in first.files]
    names = {tuple(fields.get(name) for fields in wanted): name for name in wanted[0]}
    renamed = memory.copy()
    for place, label in first.memory.labels.items():
        renamed.labels[place] = label and names.get(tuple(fields.get(label) for fields in found), label)
    second = infer(stated, renamed, experiment, has_variant=False)
    return second.memory if [second.fields(file) for file in second.files] == wanted else None
