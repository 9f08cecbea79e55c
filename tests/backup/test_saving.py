import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from apps.accounts.encryption import installation
from apps.backup import saving
from apps.backup.archive import BadBackup
from apps.runs.models import Run
from benchhub.schema import ensure_schema
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log


def test_an_upload_in_the_middle_of_a_backup_goes_through_and_is_wholly_absent(transactional_db, monkeypatch):
    def upload(seed):
        api.add_run(sysbench_log(rates(100, seed=seed)))
        connection.close()

    def write_after_an_upload(archive, model, columns):
        if model._meta.db_table == "runs_storedseries":
            with ThreadPoolExecutor() as other_connection:
                other_connection.submit(upload, 2).result()
        return write_table(archive, model, columns)

    api, write_table = Api.with_role("uploader"), saving._write_table
    installation()
    upload(1)
    monkeypatch.setattr(saving, "_write_table", write_after_an_upload)
    counts = saving.write_backup(output := io.BytesIO(), with_key=False).row_counts
    assert Run.objects.count() == 2
    assert [counts[f"runs_{table}"] for table in ("run", "storedseries", "upload")] == [1, 1, 1]
    assert zipfile.ZipFile(output).read("tables/runs_upload.jsonl").count(b"\n") == 1


def test_a_newer_database_is_neither_opened_nor_saved_nor_changed(transactional_db):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("runs", "9999_later")
    try:
        before = set(recorder.applied_migrations())
        with pytest.raises(ImproperlyConfigured, match="newer BenchHub"):
            ensure_schema()
        with pytest.raises(BadBackup, match="newer BenchHub"):
            saving.write_backup(io.BytesIO(), with_key=False)
        assert set(recorder.applied_migrations()) == before
    finally:
        recorder.record_unapplied("runs", "9999_later")
