"""Shortens a run's names and labels to the limits, with a warning for each."""

import hashlib
from dataclasses import replace

from apps.formats.limits import Limits
from apps.formats.model import ParsedRun


def bounded(run: ParsedRun, limits: Limits) -> ParsedRun:
    warnings = list(run.warnings)

    def fitted(text: str, limit_chars: int, what: str) -> str:
        text = text.replace("\0", "").encode(errors="replace").decode()
        if len(text) <= limit_chars:
            return text
        warnings.append(f"The {what} is longer than {limit_chars} characters and is shortened.")
        # The digest keeps names apart that differ only after the cut.
        return f"{text[: limit_chars - 9]}…{hashlib.sha256(text.encode()).hexdigest()[:8]}"

    labels = {}
    for key, value in list(run.labels.items())[: limits.labels_per_run]:
        name = fitted(key, limits.label_key_chars, "name of a label")
        labels[name] = fitted(value, limits.name_chars, f"label {name}")
    if len(run.labels) > limits.labels_per_run:
        warnings.append(f"Only the first {limits.labels_per_run} of {len(run.labels)} labels are kept.")
    concurrency = run.concurrency
    if concurrency is not None and not 0 < concurrency <= limits.concurrency:
        warnings.append(f"A concurrency of {concurrency} is impossible and is left out.")
        concurrency = None
    variant = run.variant and fitted(run.variant, limits.name_chars, "variant")
    workload = run.workload and fitted(run.workload, limits.name_chars, "workload")
    return replace(
        run,
        variant=variant,
        workload=workload,
        batch=run.batch and fitted(run.batch, limits.name_chars, "batch"),
        concurrency=concurrency,
        labels=labels,
        warnings=tuple(warnings),
    )
