import os
import shlex
import shutil
import subprocess

import pytest
import yaml
from support import ROOT, unavailable

AS_ROOT = {"LOGNAME": "root", "HOME": "/home/who-ran-sudo"}


def service_of(project, env):
    return project.duebook("install", "systemd", env=env, stderr=subprocess.DEVNULL).partition("\n# ")[0]


def handed_over(service):
    """The properties, environment and command that systemd-run is given."""
    words = shlex.split(service.partition("ExecStart=")[2])
    properties, variables = (
        [word.removeprefix(option) for word in words if word.startswith(option)]
        for option in ("--property=", "--setenv=")
    )
    return properties, dict(each.split("=", 1) for each in variables), words[words.index("--") + 1 :]


def test_roots_unit_gives_jobs_what_cron_does(project):
    project.job('echo "$USER $LOGNAME $WHERE"', env={"WHERE": "${HOME}"})
    project.duebook("sync")
    _, env, command = handed_over(service_of(project, AS_ROOT))
    subprocess.run(command, env=env, cwd="/", check=True)
    assert project.attempts("output") == [f"root root {os.path.expanduser('~root')}\n"]


def test_roots_unit_waits_for_the_network_and_survives_an_action_killed_for_memory(project, tmp_path):
    if not shutil.which("systemd-analyze"):
        unavailable("systemd-analyze is not installed")
    project.job("true")
    service = service_of(project, AS_ROOT)
    assert "\nWants=network-online.target\nAfter=network-online.target " in service
    killing, memory, order = handed_over(service)[0]
    assert (killing, memory) == ("KillMode=process", "OOMPolicy=continue")
    units = {"timed": service, "transient": f"[Unit]\n{order}\n[Service]\nExecStart=/bin/true\n{killing}\n{memory}\n"}
    for name, text in units.items():
        (unit := tmp_path / f"{name}.service").write_text(text)
        result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=True)
        assert unit.name not in result.stderr


@pytest.mark.parametrize(("version", "is_set"), [(239, False), (243, True)])
def test_a_systemd_without_oom_policy_is_not_given_it(project, version, is_set):
    project.job("true")
    project.write(f"#!/bin/sh\necho 'systemd {version} ({version}-1)'", "bin/systemd-run").chmod(0o755)
    assert ("OOMPolicy" in service_of(project, {"PATH": f"{project.folder}/bin"})) == is_set


def test_a_user_who_may_not_linger_is_told_what_follows(project, tmp_path):
    project.job("true")
    project.write("#!/bin/sh", "bin/systemctl").chmod(0o755)
    project.write("#!/bin/sh\necho Access denied >&2; exit 1", "bin/loginctl").chmod(0o755)
    env = {"LOGNAME": "someone", "XDG_CONFIG_HOME": str(tmp_path), "PATH": f"{project.folder}/bin"}
    printed = project.duebook("install", "systemd", "--write", env=env)
    assert "stops when you log out" in printed and "Access denied" in printed
    assert "sudo loginctl enable-linger someone" in printed


def test_the_cronjob_neither_pulls_each_minute_nor_piles_up():
    folder = ROOT / "examples/deploy"
    job = yaml.safe_load((folder / "kubernetes-cronjob.yaml").read_text())["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    assert job["activeDeadlineSeconds"] > 0
    assert container["image"].partition(":")[2] not in ("", "latest")
    assert f"-t {container['image']} " in (folder / "Dockerfile").read_text()
