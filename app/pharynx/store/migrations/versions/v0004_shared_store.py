"""What several servers must share, and indexes for every filter of a list."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "tries",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("login_sha256", sa.String, nullable=False, index=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tries"),
    )
    op.create_table(
        "sites",
        sa.Column("id", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sites"),
    )
    facets = ["kind", "status", "review_status", "position"]
    op.drop_index("ix_analyses_status", "analyses")
    op.create_index("ix_analyses_facets", "analyses", facets)
    op.create_index("ix_analyses_sender_facets", "analyses", ["key_id", *facets])
