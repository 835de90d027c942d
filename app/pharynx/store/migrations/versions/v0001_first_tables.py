"""Keys, analyses, reviews and workers."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("role", sa.String, nullable=False),
        sa.Column("sha256", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
        sa.UniqueConstraint("sha256", name="uq_keys_sha256"),
    )
    op.create_table(
        "analyses",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("id", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("status", sa.String, nullable=False, index=True),
        sa.Column("review_status", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("key_id", sa.String, nullable=False),
        sa.Column("idempotency_key", sa.String),
        sa.Column("patient_id", sa.String, index=True),
        sa.Column("form", sa.JSON, nullable=False),
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("findings", sa.JSON),
        sa.Column("models", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_analyses"),
        sa.UniqueConstraint("id", name="uq_analyses_id"),
        sa.UniqueConstraint("key_id", "idempotency_key", name="uq_analyses_key_id"),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name="fk_analyses_key_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "reviews",
        sa.Column("analysis_id", sa.String, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("key_id", sa.String, nullable=False),
        sa.Column("reviewer", sa.String, nullable=False),
        sa.Column("marks", sa.JSON),
        sa.Column("outcomes", sa.JSON),
        sa.Column("note", sa.String),
        sa.Column("signature", sa.String),
        sa.Column("findings", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("analysis_id", "revision", name="pk_reviews"),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="fk_reviews_analysis_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name="fk_reviews_key_id"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("seen_at", sa.DateTime, nullable=False),
        sa.Column("models", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
