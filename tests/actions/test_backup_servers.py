"""`backup` of PostgreSQL and MySQL."""

import os
import shutil
import stat
import subprocess
import threading

import pytest
from postgres_server import PASSWORD
from sql_target import Target

TOOLS = {"postgres": "pg_dump", "mysql": "mariadb-dump"}


@pytest.fixture(params=TOOLS)
def kind(request):
    return request.param


@pytest.fixture
def server(request, kind):
    return request.getfixturevalue(kind)


@pytest.fixture
def target(project, server):
    return Target(project, server.new_database())


def back_up(target, status=0, options="", **keys):
    action = {"backup": {"database": "app", "to": "copies", "keep": 2}, **keys}
    target.project.job(action, top={"databases": {"app": "${APP}"}})
    target.project.duebook("start", "job", env={"APP": target.url + options}, status=status)
    return sorted((target.project.folder / "copies").iterdir())


def wrap_tool(project, name, after=""):
    """Puts a script on PATH that notes its arguments, and runs the real program with `after` behind it."""
    script = f"""#!/bin/sh
        echo "$@" >> arguments
        {shutil.which(name)} "$@" {after}
    """
    project.write(script, f"bin/{name}").chmod(0o755)
    project.env["PATH"] = f"{project.folder}/bin:{os.environ['PATH']}"


def restore(target, server, copy):
    restored = Target(target.project, server.new_database())
    restored.rows("DROP TABLE note")
    if restored.is_mysql:
        command = ["mariadb", *server.as_root, restored.name]
    else:
        command = ["pg_restore", f"--dbname={restored.url.replace(f':{PASSWORD}', '')}"]
    with copy.open("rb") as file:
        subprocess.run(command, stdin=file, env=os.environ | {"PGPASSWORD": PASSWORD}, check=True)
    return restored


def test_a_copy_restores_to_the_same_rows(target, server, kind):
    target.rows("INSERT INTO note VALUES (1, 'Größe ''😀'''), (2, NULL)")
    if target.is_mysql:
        target.rows("CREATE TABLE raw AS SELECT X'00ff27' AS data")
        target.rows("CREATE FUNCTION seven() RETURNS int DETERMINISTIC RETURN 7")
    else:
        target.rows("CREATE TABLE raw AS SELECT '\\x00ff27'::bytea AS data")
        target.rows("CREATE FUNCTION seven() RETURNS int LANGUAGE sql AS 'SELECT 7'")
    wrap_tool(target.project, TOOLS[kind])
    [copy] = back_up(target)
    assert (copy.suffix, stat.S_IMODE(copy.stat().st_mode)) == (".sql" if target.is_mysql else ".dump", 0o600)
    assert target.project.message().startswith("copies/app+job+")
    arguments = " ".join(target.project.read("arguments"))
    assert str(server.port) in arguments and PASSWORD not in arguments
    restored = restore(target, server, copy)
    assert restored.rows() == target.rows() == [(1, "Größe '😀'"), (2, None)]
    assert restored.rows("SELECT data, seven() FROM raw") == [(b"\0\xff'", 7)]


def test_a_copy_is_one_snapshot_while_another_process_writes(target, server):
    target.rows("CREATE TABLE twin (id integer)")
    done = threading.Event()

    def write_both():
        with target.connect() as db:
            while not done.wait(0.001):
                db.cursor().execute("INSERT INTO note VALUES (1, 'x')")
                db.cursor().execute("INSERT INTO twin VALUES (1)")
                db.commit()

    writer = threading.Thread(target=write_both)
    writer.start()
    try:
        [copy] = back_up(target)
    finally:
        done.set()
        writer.join()
    [(notes, twins)] = restore(target, server, copy).rows("SELECT count(*), (SELECT count(*) FROM twin) FROM note")
    assert notes == twins > 0


def test_only_a_good_copy_gets_a_name_and_prunes(target, kind):
    target.rows("INSERT INTO note VALUES (1, 'x')")
    [first], _, good = (back_up(target) for _ in range(3))
    assert len(good) == 2 and first not in good
    cut = "| grep -v 'Dump completed'" if target.is_mysql else "&& truncate -s -50 copies/.*.partial"
    wrap_tool(target.project, TOOLS[kind], cut)
    assert back_up(target, 1) == good
    assert "the copy" in target.project.message()
    target.rows("DROP TABLE note")
    assert back_up(target, 1) == good
    assert "no tables" in target.project.message()


def test_a_timeout_leaves_no_file(target):
    with target.connect() as other:
        other.cursor().execute("LOCK TABLES note WRITE" if target.is_mysql else "LOCK note")
        assert back_up(target, 1, timeout="2s") == []
    assert target.project.statuses() == ["TIMEOUT"]


def test_a_failure_names_its_cause(target, kind):
    url, target.url = target.url, target.url.replace(PASSWORD, "hunter2")
    assert back_up(target, 1) == []
    assert "password" in target.project.message() and "hunter2" not in target.project.message()
    target.url, target.project.env["PATH"] = url, "/nowhere"
    assert back_up(target, 1) == []
    assert f"`backup` needs {TOOLS[kind]}" in target.project.message()


def test_a_password_among_the_options_stays_out_of_the_command_line(project, postgres):
    target = Target(project, postgres.new_database())
    target.url = target.url.replace(f":{PASSWORD}", "")
    wrap_tool(project, "pg_dump")
    assert len(back_up(target, options=f"?password={PASSWORD}")) == 1
    assert PASSWORD not in project.read("arguments")[0]


def test_mysql_over_a_socket_or_verified_tls_and_a_table_outside_the_snapshot(project, mysql):
    target = Target(project, mysql.new_database())
    target.rows("ALTER TABLE note ENGINE = MyISAM, ADD price float")
    project.write("[client]\npassword=another\n[mysqldump]\nno-data", ".my.cnf")
    project.env["HOME"] = str(project.folder)
    back_up(target, options=f"?unix_socket={mysql.socket}")
    assert len(back_up(target, options=f"?ssl_ca={mysql.certificate}")) == 2
    assert "outside the snapshot: note" in project.attempts("output")[0]
    assert "make them DOUBLE: note.price" in project.attempts("output")[0]
    back_up(target, 1, options=f"?ssl_ca={mysql.certificate}&ssl_verify_identity=false")
    assert "mariadb-dump cannot verify a certificate without its name" in project.message()


def test_only_the_program_of_the_servers_maker_is_used(project, mysql):
    target = Target(project, mysql.new_database())
    project.write("#!/bin/sh\necho 'mysqldump  Ver 9.6.0 for Linux on x86_64'", "bin/mysqldump").chmod(0o755)
    project.env["PATH"] = str(project.folder / "bin")
    assert back_up(target, 1) == []
    assert "needs mariadb-dump for a MariaDB server" in project.message()
    (project.folder / "bin/mysqldump").unlink()
    (project.folder / "bin/mysqldump").symlink_to(shutil.which("mariadb-dump"))
    assert len(back_up(target)) == 1
