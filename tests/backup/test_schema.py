import json

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from benchhub.schema import ensure_schema


def layout():
    """Without the order of columns and the names of constraints, which tell only how a table came about."""
    look, found = connection.introspection, {}
    with connection.cursor() as cursor:
        for table in look.table_names():
            columns = {column.name: tuple(column) for column in look.get_table_description(cursor, table)}
            if table == "auth_group_permissions":  # unused, and Django's own migration widens its id
                del columns["id"]
            rules = look.get_constraints(cursor, table).values()
            found[table] = columns, sorted(json.dumps(rule, sort_keys=True) for rule in rules)
    return found, set(MigrationRecorder(connection).applied_migrations())


def test_a_new_database_is_what_the_migrations_make(transactional_db):
    migrated = layout()
    with connection.schema_editor() as editor:
        for table in migrated[0]:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    ensure_schema()
    assert layout() == migrated
