"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("counters_pkey")),
    )
    op.create_table(
        "games",
        sa.Column("player", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("token_sha256", sa.Text(), nullable=False),
        sa.Column("condition", sa.Text(), nullable=False),
        sa.Column("rate", sa.Double(), nullable=False),
        sa.Column("started", sa.Double(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=False),
        sa.Column("code_name", sa.JSON(), nullable=False),
        sa.Column("trials", sa.JSON(), nullable=False),
        sa.Column("draws", sa.JSON(), nullable=False),
        sa.Column("moves", sa.JSON(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("player", name=op.f("games_pkey")),
        sa.UniqueConstraint("id", name=op.f("games_id_key")),
    )
    with op.batch_alter_table("games", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("games_condition_index"), ["condition"], unique=False)

    op.create_table(
        "installation",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("installation_pkey")),
    )
    op.create_table(
        "job_totals",
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("status", name=op.f("job_totals_pkey")),
    )
    op.create_table(
        "job_work",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("ended", sa.Double(), nullable=False),
        sa.Column("work", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("job_work_pkey")),
    )
    op.create_table(
        "job_workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("seen", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("job_workers_pkey")),
        info={"transient": True},
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("series", sa.Text(), nullable=True),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("progress", sa.JSON(), nullable=True),
        sa.Column("ended", sa.Double(), nullable=True),
        sa.Column("http_status", sa.Integer(), nullable=True),
        sa.Column("headers", sa.JSON(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("checksum", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("jobs_pkey")),
    )
    with op.batch_alter_table("jobs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("jobs_ended_index"), ["ended"], unique=False)
        batch_op.create_index(batch_op.f("jobs_position_index"), ["position"], unique=False)
        batch_op.create_index(batch_op.f("jobs_status_index"), ["status"], unique=False)

    op.create_table(
        "limit_notes",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", "key", name=op.f("limit_notes_pkey")),
    )
    with op.batch_alter_table("limit_notes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("limit_notes_name_expires_index"), ["name", "expires"], unique=False)

    op.create_table(
        "limits",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("ledger", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("limits_pkey")),
    )
    op.create_table(
        "observed_cases",
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("hour", sa.Integer(), nullable=False),
        sa.Column("marks", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("policy", "page", name=op.f("observed_cases_pkey")),
    )
    with op.batch_alter_table("observed_cases", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("observed_cases_hour_index"), ["hour"], unique=False)

    op.create_table(
        "observed_rates",
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("hour", sa.Integer(), nullable=False),
        sa.Column("events", sa.Double(), nullable=False),
        sa.Column("cases", sa.Double(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("spent", sa.Double(), nullable=False),
        sa.Column("inspected", sa.Double(), nullable=False),
        sa.Column("held_back", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("policy", "hour", name=op.f("observed_rates_pkey")),
    )
    op.create_table(
        "queues",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("options", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("clock", sa.Double(), nullable=True),
        sa.Column("started", sa.Double(), nullable=True),
        sa.Column("due", sa.Double(), nullable=True),
        sa.Column("purged", sa.Double(), nullable=True),
        sa.Column("last_case", sa.BigInteger(), nullable=False),
        sa.Column("open_cases", sa.BigInteger(), nullable=False),
        sa.Column("last_review", sa.Double(), nullable=True),
        sa.Column("review_credit", sa.Double(), nullable=False),
        sa.Column("audit_credit", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("queues_pkey")),
        sa.UniqueConstraint("name", name=op.f("queues_name_key")),
    )
    op.create_table(
        "secret",
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("value", name=op.f("secret_pkey")),
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("key_sha256", sa.Text(), nullable=True),
        sa.Column("pinned_id", sa.Integer(), nullable=True),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("file_sha256", sa.Text(), nullable=True),
        sa.Column("damage", sa.Text(), nullable=True),
        sa.Column("card", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["pinned_id"], ["versions.id"], name=op.f("versions_pinned_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("versions_pkey")),
        sa.UniqueConstraint("file", name=op.f("versions_file_key")),
        sa.UniqueConstraint("kind", "name", "number", name=op.f("versions_kind_name_number_key")),
    )
    with op.batch_alter_table("versions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("versions_pinned_id_index"), ["pinned_id"], unique=False)

    op.create_table(
        "aliases",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("alias", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["kind", "name", "number"],
            ["versions.kind", "versions.name", "versions.number"],
            name=op.f("aliases_kind_name_number_fkey"),
        ),
        sa.PrimaryKeyConstraint("kind", "name", "alias", name=op.f("aliases_pkey")),
    )
    op.create_table(
        "queue_alerts",
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("hash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["queue_id"], ["queues.id"], name=op.f("queue_alerts_queue_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("queue_id", "hash", name=op.f("queue_alerts_pkey")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("queue_alerts", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("queue_alerts_queue_id_time_index"), ["queue_id", "time"], unique=False
        )

    op.create_table(
        "queue_cases",
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("deadline", sa.Double(), nullable=True),
        sa.Column("open_key", sa.BigInteger(), nullable=True),
        sa.Column("key_hash", sa.BigInteger(), nullable=False),
        sa.Column("kind_hash", sa.BigInteger(), nullable=False),
        sa.Column("host_hash", sa.BigInteger(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.Column("rule", sa.Integer(), nullable=False),
        sa.Column("prior", sa.Double(), nullable=False),
        sa.Column("novelty", sa.Double(), nullable=False),
        sa.Column("severity", sa.Double(), nullable=True),
        sa.Column("attack_value", sa.Double(), nullable=False),
        sa.Column("inspection_cost", sa.Double(), nullable=False),
        sa.Column("handed_out", sa.Double(), nullable=True),
        sa.Column("chosen_by", sa.Text(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("inspection_probability", sa.Double(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("judged", sa.Double(), nullable=True),
        sa.Column("ended", sa.Double(), nullable=True),
        sa.Column("overflowed", sa.Boolean(), nullable=False),
        sa.Column("audit_probability", sa.Double(), nullable=True),
        sa.Column("audit_time", sa.Double(), nullable=True),
        sa.Column("audited", sa.Boolean(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("novelty_reasons", sa.Text(), nullable=False),
        sa.Column("reasons", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("lesson", sa.Text(), nullable=True),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("events", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["queue_id"], ["queues.id"], name=op.f("queue_cases_queue_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("queue_id", "number", name=op.f("queue_cases_pkey")),
    )
    with op.batch_alter_table("queue_cases", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("queue_cases_queue_id_handed_out_index"),
            ["queue_id", "handed_out"],
            unique=False,
            sqlite_where=sa.text("handed_out IS NOT NULL"),
            postgresql_where=sa.text("handed_out IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("queue_cases_queue_id_open_key_index"),
            ["queue_id", "open_key"],
            unique=False,
            sqlite_where=sa.text("open_key IS NOT NULL"),
            postgresql_where=sa.text("open_key IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("queue_cases_queue_id_overflowed_ended_index"),
            ["queue_id", "overflowed", "ended"],
            unique=False,
            sqlite_where=sa.text("ended IS NOT NULL"),
            postgresql_where=sa.text("ended IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("queue_cases_queue_id_state_deadline_index"),
            ["queue_id", "state", "deadline"],
            unique=False,
            sqlite_where=sa.text("deadline IS NOT NULL"),
            postgresql_where=sa.text("deadline IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("queue_cases_queue_id_state_number_index"),
            ["queue_id", "state", "number"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("queue_cases_queue_id_verdict_judged_index"),
            ["queue_id", "verdict", "judged"],
            unique=False,
            sqlite_where=sa.text("judged IS NOT NULL"),
            postgresql_where=sa.text("judged IS NOT NULL"),
        )

    op.create_table(
        "queue_receipts",
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("hash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["queue_id"], ["queues.id"], name=op.f("queue_receipts_queue_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("queue_id", "hash", name=op.f("queue_receipts_pkey")),
    )
    with op.batch_alter_table("queue_receipts", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("queue_receipts_queue_id_time_index"), ["queue_id", "time"], unique=False
        )

    op.create_table(
        "queue_sightings",
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("hash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("hours", sa.Double(), nullable=False),
        sa.Column("last_hour", sa.BigInteger(), nullable=False),
        sa.Column("quiet_hours", sa.BigInteger(), nullable=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("peak", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["queue_id"], ["queues.id"], name=op.f("queue_sightings_queue_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("queue_id", "hash", name=op.f("queue_sightings_pkey")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "queue_totals",
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("hour", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("amount", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["queue_id"], ["queues.id"], name=op.f("queue_totals_queue_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("queue_id", "hour", "name", "kind", name=op.f("queue_totals_pkey")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "queue_weights",
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("hash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("evidence", sa.Double(), nullable=False),
        sa.Column("precision", sa.Double(), nullable=False),
        sa.Column("malicious", sa.BigInteger(), nullable=False),
        sa.Column("benign", sa.BigInteger(), nullable=False),
        sa.Column("updated", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["queue_id"], ["queues.id"], name=op.f("queue_weights_queue_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("queue_id", "hash", name=op.f("queue_weights_pkey")),
        sqlite_with_rowid=False,
    )
