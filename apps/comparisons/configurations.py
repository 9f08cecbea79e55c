"""The settings of a study's runs, from the files that came with them."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.formats.configuration.repeats import differing_settings
from apps.runs.importing.known import IDS_PER_QUERY
from apps.runs.models import KeptFile, Run
from apps.runs.storage.transactions import batches

Files = tuple[int, ...]  # ids, the strongest last


class Configurations:
    """Loads each file once in a request, and only if it is asked for. Nothing here is screened."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._settings: dict[int, Mapping[str, str]] = {}  # by file
        self._by_text: dict[str, Mapping[str, str]] = {}
        self._merged: dict[tuple[int, ...], Mapping[str, str]] = {}
        self._differing: dict[frozenset[Files], dict[str, str]] = {}

    @classmethod
    def of(cls, study: Study) -> "Configurations":
        found: Configurations = study.memo.setdefault(cls, cls(study))
        return found

    def parts(self, runs: Iterable[StudyRun]) -> dict[int, list[Mapping[str, str]]]:
        """Returns the settings of each run's files, by run id, strongest last. Equal files are one object."""
        files = {run.pk: self._files(run) for run in runs if run.configuration_paths}
        self._load(files.values())
        return {
            pk: [self._settings[one] for one in own if one in self._settings] for pk, own in files.items()
        }

    def differing(self, groups: Iterable[Iterable[StudyRun]]) -> list[dict[str, str]]:
        """Returns the settings that differ within each group of runs."""
        files = [frozenset(self._files(run) for run in runs if run.configuration_paths) for runs in groups]
        pending = {own for own in files if len(own) > 1} - self._differing.keys()
        self._load(one for own in pending for one in own)
        for own in pending:
            distinct = {id(merged): merged for merged in map(self._merge, own)}
            self._differing[own] = differing_settings(distinct.values())
        return [self._differing.get(own, {}) for own in files]

    @cached_property
    def _file_ids(self) -> dict[tuple[int, str], int]:
        links = Run.files.through.objects.filter(
            run__experiment=self._study.experiment, keptfile__settings__isnull=False
        )
        return {
            (run, path): file for run, path, file in links.values_list("run", "keptfile__path", "keptfile")
        }

    def _files(self, run: StudyRun) -> Files:
        return tuple(filter(None, (self._file_ids.get((run.pk, path)) for path in run.configuration_paths)))

    def _load(self, wanted: Iterable[Files]) -> None:
        absent = {file for files in wanted for file in files} - self._settings.keys()
        for some in batches(list(absent), IDS_PER_QUERY):
            for pk, text in KeptFile.objects.filter(pk__in=some).values_list(
                "id", Cast("settings", TextField())
            ):
                if text not in self._by_text:
                    self._by_text[text] = orjson.loads(text)
                self._settings[pk] = self._by_text[text]

    def _merge(self, files: Files) -> Mapping[str, str]:
        parts = [self._settings[file] for file in files if file in self._settings]
        if (key := tuple(map(id, parts))) not in self._merged:
            merged: dict[str, str] = {}
            for part in parts:
                merged |= part
            self._merged[key] = merged
        return self._merged[key]
