import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pharynx.errors import PharynxError
from pharynx.store.database import open_database
from pharynx.store.tables import Base


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    with open_database(tmp_path).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_store_from_a_newer_release_is_left_alone(tmp_path):
    with open_database(tmp_path).begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(PharynxError, match="newer release"):
        open_database(tmp_path)
