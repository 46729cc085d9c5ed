"""A released node names only the columns that it knows, and must still be able to add a row."""

from django.db import connection


def columns_of(table):
    with connection.cursor() as cursor:
        return connection.introspection.get_table_description(cursor, table)


def test_released_columns_are_kept(release):
    for table, released in release.read("offer.json")["columns"].items():
        takes_null = {column.name: column.null_ok for column in columns_of(table)}
        assert released.keys() <= takes_null.keys(), table
        tightened = [
            name for name in released if released[name] == "optional" and not takes_null[name]
        ]
        assert not tightened, table


def test_a_column_added_to_a_released_table_has_a_database_default_or_is_nullable(release):
    unfilled = [
        f"{table}.{column.name}"
        for table, released in release.read("offer.json")["columns"].items()
        for column in columns_of(table)
        if column.name not in released and not column.null_ok and column.default is None
    ]
    assert not unfilled, "Give these a db_default, or null=True."
