"""The demo's stamp, and the progress of a long analysis."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "analyses", sa.Column("demo", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("analyses", sa.Column("progress", sa.Float))
