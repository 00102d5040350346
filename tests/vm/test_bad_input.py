"""What is wrong is refused with its cause before any VM starts, and what is merely untidy works."""

import codecs

import pytest

from support.harness import SECRET

WRONG_FILES = [
    ("steps:\n  - {name: grade, run: x,\n     timout: 5m}\n", 3, 'unknown key "timout" in step "grade"; did you mean'),
    ("steps: [x]\nbundel: [out]\n", 2, 'did you mean "bundle"'),
    ("steps: [x]\ntimeout: soon\n", 2, "soon"),
    ("steps: [x]\ntimeout: 10ms\n", 2, "at least 100ms"),
    ("steps: [x]\ntimeout: 100h\n", 2, "longest_run"),
    ("steps: [x]\nclass: standrad\n", 2, 'did you mean "standard"'),
    ("steps: [x]\nclass: {cores: 500}\n", 2, "cores"),
    ("steps: [x]\nimage: bsae\n", 2, 'did you mean "base"'),
    ("steps: [x]\nsteps: [y]\n", 2, "appears twice"),
    ("steps:\n  - echo a: b\n", 2, "put the command in quotes"),
    ("steps:\n  - {name: a}\n", 2, '"run"'),
    ("steps:\n  - {name: a, run: x}\n  - {name: a, run: y}\n", 3, 'two steps are named "a"'),
    ("steps: [x]\nenv:\n  A B: c\n", 3, "not the name of a variable"),
    ("steps: [x]\nbundle:\n  - ../etc\n", 3, "not within /workspace"),
    ("steps: [x]\nproject: " + "p" * 257 + "\n", 2, "256"),
    ("steps: [x]\n---\nsteps: [y]\n", 3, "second document"),
    ("steps: [x]\nsource: {dir: missing}\n", 2, "No such file"),
]
UNTIDY = "image: test\nclass: Small\ntimeout: 5 min\nsteps:\n  - |\n    echo é\n    echo two\n"


def refusal(sandglass, *words, **options):
    outcome = sandglass(*words, code=125, **options)
    assert outcome.out == b""
    assert sandglass("ls", "--all", "-q").text == ""
    return outcome.err


def test_a_wrong_run_file_is_refused_with_its_file_line_and_cause(sandglass, tmp_path):
    for text, line, cause in WRONG_FILES:
        (tmp_path / "run.yaml").write_text(text)
        error = refusal(sandglass, "run", "run.yaml", cwd=tmp_path)
        assert error.startswith(f"sandglass: run.yaml:{line}:") and cause in error, (text, error)


@pytest.mark.parametrize("content, cause", [(b"", "nothing to run"), (b"steps: ['x]\n", "run.yaml:"),
                                            (bytes(range(256)), "run.yaml"), (b"#" * (256 * 1024 + 1), "256")],
                         ids=["empty", "unclosed", "binary", "huge"])
def test_a_file_that_is_no_run_file_is_refused(sandglass, tmp_path, content, cause):
    (tmp_path / "run.yaml").write_bytes(content)
    assert cause in refusal(sandglass, "run", tmp_path / "run.yaml")


@pytest.mark.parametrize("content", [
    UNTIDY.replace("\n", "\r\n").encode(), UNTIDY.encode("utf-8-sig"), UNTIDY.replace("\n", "\r\n").encode("utf-16"),
    codecs.BOM_UTF16_BE + UNTIDY.encode("utf-16-be")], ids=["crlf", "bom", "utf-16", "utf-16-be"])
def test_an_untidy_file_works_like_a_clean_one(sandglass, tmp_path, content):
    (tmp_path / "run.yaml").write_bytes(content)
    assert sandglass("run", tmp_path / "run.yaml").text == "é\ntwo\n"
    record = sandglass.latest().show()
    assert (record["class"], record["time_limit"]) == ("small", 300)


def test_the_name_of_a_class_may_be_capitalised(sandglass):
    sandglass.configure(classes={"standard": {"cores": 2, "memory": "4GB", "disk": "30GB"}})
    assert sandglass.run("--json", steps=["true"], **{"class": "Standard"}).json["class"] == "standard"


def test_a_run_file_cannot_take_a_secret_that_was_not_granted(sandglass):
    error = refusal(sandglass, "run", sandglass.run_file(secrets=["S"], steps=["echo $S"]))
    assert "run.yaml:1:" in error and "--secret S" in error


def test_a_run_file_cannot_read_the_callers_environment(sandglass):
    assert sandglass.run(agent_env={"COPY": "$S ${S}"}, steps=['echo "$COPY ${S-unset}"']).text == "$S ${S} unset\n"


def test_a_run_file_cannot_take_a_folder_outside_its_own(sandglass, tmp_path):
    sandglass.project.mkdir()
    (sandglass.project / "link").symlink_to(tmp_path)
    for folder in "..", str(tmp_path), "link", "link/home", "./../home":
        error = refusal(sandglass, "run", sandglass.run_file(source={"dir": folder}, steps=["true"]))
        assert "outside the run file's folder" in error


def test_a_secret_that_is_missing_or_too_short_to_hide_is_named(sandglass):
    assert "NOT_SET" in refusal(sandglass, "run", "--secret", "NOT_SET", "--", "true")
    assert "PIN" in refusal(sandglass, "run", "--secret", "PIN", "--", "true", env={"PIN": "123"})
    assert SECRET not in refusal(sandglass, "run", "--secret", f"S={SECRET}", "--", "true")


def test_a_missing_image_or_run_file_is_named(sandglass):
    assert '"nowhere"' in refusal(sandglass, "run", "--image", "nowhere", "--", "true")
    assert '"absent.yaml"' in refusal(sandglass, "run", "absent.yaml")


def test_a_missing_qemu_is_named_with_its_package(sandglass, tmp_path):
    assert "qemu-system-x86" in refusal(sandglass, "run", "--", "true", env={"PATH": str(tmp_path)})


def test_a_wrong_command_line_is_refused_with_the_cause(sandglass):
    for words, cause in [(["creat"], '"create"'), (["run", "--timeout", "x", "--", "true"], "--timeout"),
                         (["run", "--imgae", "base", "--", "true"], "--imgae"), (["exec", "nobody"], "after --"),
                         (["show", "nobody"], 'no sandbox "nobody"'), (["cp", "a", "b"], "ID:PATH"),
                         (["run", "--out", "x", "--", "true"], "--bundle")]:
        assert cause in refusal(sandglass, *words)


def test_a_wrong_configuration_is_refused_with_its_line(sandglass):
    sandglass("ls")
    (sandglass.home / "config.yaml").write_text("templates: true\ntime: {leese: 5s}\n")
    error = refusal(sandglass, "create")
    assert "config.yaml:2:" in error and '"lease"' in error


def test_the_api_refuses_a_wrong_request_with_a_code(sandglass):
    sandglass("ls")
    for body, status, code in [(b"{", 400, "INVALID_ARGUMENT"), ({"imag": "base"}, 400, "INVALID_ARGUMENT"),
                               (b"[" * 100_000, 400, "INVALID_ARGUMENT"), ({"source": "/"}, 400, "INVALID_ARGUMENT"),
                               ({"class": {"cores": 82}}, 400, "RESOURCES_EXCEED_LIMIT"),
                               ({"timeout": "100h"}, 400, "EXECUTION_TTL_EXCEEDS_LIMIT"),
                               ({"secrets": ["S"]}, 400, "SECRET_NOT_GRANTED")]:
        reply = sandglass.api("POST", "/v1/sandboxes", body)
        assert (reply.status, reply.json["code"]) == (status, code), reply.json
    assert sandglass("ls", "--all", "-q").text == ""


def test_a_policy_can_forbid_root(sandglass):
    sandglass.configure(policy={"allow_root": False})
    assert "allow_root" in refusal(sandglass, "run", "--user", "root", "--", "true")
    box = sandglass.create()
    for user in "root", "0", "00":
        assert "allow_root" in box.sh("true", user=user, code=125).err
        assert "allow_root" in box.fs("read", "/etc/shadow", "--user", user, code=125).err
