"""Stamps the records that the demo makes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "analyses", sa.Column("demo", sa.Boolean, nullable=False, server_default=sa.false())
    )
