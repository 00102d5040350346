"""Gives a home a long history, by copying the rows of its one run."""

import sqlite3
from contextlib import closing

COUNT = "WITH RECURSIVE copy(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copy WHERE n < :count) "


def stock(sandglass, count):
    """Leaves `count` ended runs, spread over projects, and a host on which new ones stay queued. Gives an old id."""
    sandglass("run", "--", "true")
    sandglass("shutdown")
    project = "iif(n % 2, 'default', 'project-' || (n % 50))"
    with closing(sqlite3.connect(sandglass.home / "sandglass.db")) as database, database:
        for statement in (
            f"INSERT INTO runs SELECT n, account, {project}, hex(randomblob(32)), spec FROM copy, runs",
            "INSERT INTO sandboxes (id, run, account, project, has_steps, state, ended_at, record) "
            f"SELECT 'old' || n, n, account, {project}, 1, state, ended_at, "
            f"json_set(record, '$.id', 'old' || n, '$.project', {project}) FROM copy, sandboxes",
        ):
            database.execute(COUNT + statement, {"count": count})
    sandglass.configure(host={"keep_free_disk": "1000TB"})
    return f"old{count // 2}"


def everyday_commands(old_id):
    return {"ls": ["ls"], "ls --all": ["ls", "--all"], "show": ["show", old_id],
            "run --detach": ["run", "--detach", "--", "true"]}
