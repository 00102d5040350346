"""Secrets on their way from a real guest to callers, logs and records."""

import base64
import json
import random
import re
import subprocess

from support import traces
from support.harness import SECRET, eventually, gate

PEM_BODY = base64.encodebytes(random.Random(1).randbytes(57 * 6)).decode().split()
PEM = "\n".join(["-----BEGIN PRIVATE KEY-----", *PEM_BODY, "-----END PRIVATE KEY-----"])
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"

# One form a line.
EVERY_FORM = r"""
echo "$S"; echo "${S:0:20}"; printf '%q\n' "$S"; printf '%s\e[1m%s\n' "${S:0:9}" "${S:9}"
for pad in '' x xy; do printf %s "$pad$S" | base64 -w0; echo; printf %s "$pad$S" | basenc --base64url -w0; echo; done
printf %s "$S" | base64 -w0 | base64 -w0; echo
printf %s "$S" | basenc --base16 -w0; echo; printf %s "$S" | od -An -v -tx1 | tr -d ' \n'; echo
encoded=${S//+/%2B}; encoded=${encoded//\//%2F}; echo "${encoded//=/%3D}"
echo "${S//\//\\/}"; echo "${S//=/\&#61;}"
"""


def with_secrets(sandglass, **secrets):
    return sandglass.create(*[word for name in secrets for word in ("--secret", name)], env=secrets)


def test_a_secret_split_across_writes_is_masked_however_long_the_pause(box):
    outcome = box.sh('printf %s "${S:0:9}"; sleep 2; echo "${S:9}"')
    assert outcome.out == box.logs() == b"***\n"
    assert "masked 1 secret" in outcome.err


def test_a_secret_that_a_background_process_completes_is_masked_in_the_log(box):
    box.sh(f'printf %s "${{S:0:9}}"; ({gate("go")}; echo "${{S:9}} late") &')
    box.open_gate("go")
    box.await_log("late")
    assert box.logs() == b"*** late\n"


def test_base64_is_masked_at_each_alignment_and_length_and_across_wraps(box):
    text = box.sh('for n in 0 1 2 40 41 42 55 56 57; do for end in "" . ..; do '
                  'printf "%${n}s%s\\n" "" "$S$end" | base64; done; done').text
    assert text.count("***") == 27
    cores = [base64.b64encode(b" " * shift + SECRET.encode()).decode()[4:-4] for shift in range(3)]
    assert not any(core[at:at + 6] in text.replace("\n", "") for core in cores for at in range(len(core) - 6))


def test_a_pem_key_is_masked_quoted_unquoted_with_crlf_and_with_a_prefix(sandglass):
    box = with_secrets(sandglass, KEY=PEM)
    for script in 'echo "$KEY"', "echo $KEY", r'''echo "$KEY" | sed 's/$/\r/' ''', '''echo "$KEY" | sed 's/^/> /' ''':
        text = box.sh(script).text
        assert "***" in text and not any(line[at:at + 8] in text for line in PEM_BODY for at in range(68)), script


def test_a_json_secret_has_its_values_masked_and_its_braces_left(sandglass):
    box = with_secrets(sandglass, ACCOUNT=json.dumps({"id": "Vt5mQ8wZ3kLp", "key": "h7Gd2Xc9Rb4Nf6Ys"}, indent=2))
    assert box.sh('echo "$ACCOUNT"').text.strip("{}\n") == "***"
    assert box.sh("echo '{}'; echo '{'; echo '}'; echo h7Gd2Xc9Rb4Nf6Ys").text == "{}\n{\n}\n***\n"


def test_secrets_inside_or_overlapping_one_another_are_all_masked(sandglass):
    box = with_secrets(sandglass, A="q1w2e3r4t5y6", B="r4t5y6u7i8o9", INNER="w2e3r4t5")
    assert box.sh('echo "$A ${A}u7i8o9 $INNER"').text == "*** *** ***\n"


def test_a_progress_bar_is_shown_at_once_but_for_what_could_begin_a_secret(box):
    cli = box.start(f"printf '\\r[###  ] 60%% made'; {gate('go')}; echo ' so far'")
    assert cli.stdout.read(13) == b"\r[###  ] 60% "
    box.await_log("60% ")
    box.open_gate("go")
    assert cli.stdout.read() == b"made so far\n"


def test_a_url_is_masked_and_its_common_password_is_not(sandglass):
    box = with_secrets(sandglass, URL="postgres://postgres:postgres@db/x")
    assert box.sh('echo "$URL"; echo postgres').out == box.logs() == b"***\npostgres\n"


def test_a_log_cut_in_the_middle_of_a_secret_shows_no_half(sandglass):
    sandglass.configure(log={"command": "400B"})
    box = sandglass.create("--secret", "S")
    for options in [], ["--raw"]:
        box.sh('printf "%290s$S%1000s$S%90s"', *options)
    log = box.logs().decode()
    assert log.count("were left out") == 2 and set(re.sub(r"\[sandglass: .*\]", "", log).split()) == {"***"}


def test_raw_output_is_exact_and_its_log_is_still_masked(box):
    assert box.sh("echo $S", "--raw").text == SECRET + "\n"
    assert box.logs() == b"***\n"


def test_a_secret_in_binary_output_fails_the_call_and_points_to_raw(box):
    for script in r'printf "\0$S"', r'printf "$S"; sleep .1; printf "\0"':
        outcome = box.sh(script, code=125)
        assert "--raw" in outcome.err and SECRET.encode() not in outcome.out
    reply = box.api("POST", "/commands", {"script": r'printf "\0$S"'})
    assert (reply.status, reply.json["code"]) == (422, "SECRET_IN_BINARY_OUTPUT")
    assert box.sh(r'printf "\0$S"', "--raw").text == "\0" + SECRET


def test_a_secret_in_a_steps_binary_output_is_masked_and_fails_nothing(sandglass):
    assert sandglass.run("--secret", "S", steps=[r'printf "\0$S"']).out == b"\0***"


def test_undeclared_tokens_are_masked_in_the_log_and_left_in_data(box):
    commit = "0123456789abcdef0123456789abcdef01234567"
    assert box.exec("--", "echo", TOKEN, commit).text == f"{TOKEN} {commit}\n"
    assert box.logs().decode() == f"*** {commit}\n"
    assert TOKEN.encode() not in box.logs("--json")


def test_a_variable_named_like_a_secret_is_masked_in_the_log_and_no_value_is_stored(sandglass):
    box = sandglass.create("--env", "API_KEY=k3Jd9Xq2Lm7v", "--env", "PLAIN=p8Wn4Zt6Bc1s")
    box.sh("echo $API_KEY $DB_PASSWORD", "--env", "DB_PASSWORD=r5Hy0Fg3Va8e", "--env", "OTHER=u2Ks7Dm9Qx4i")
    assert box.logs() == b"*** ***\n"
    values = [b"k3Jd9Xq2Lm7v", b"p8Wn4Zt6Bc1s", b"r5Hy0Fg3Va8e", b"u2Ks7Dm9Qx4i"]
    box.remove()
    assert traces.places_with(values, traces.state_of(sandglass.home)) == []


def test_a_secret_granted_to_a_running_sandbox_is_masked_in_commands_old_and_new(sandglass):
    late = "l4Te9Gr2An7Td"
    box = sandglass.create("--bundle", "file")
    cli = box.start(f"echo ready; {gate('go')}; cat file")
    assert cli.stdout.readline() == b"ready\n"
    sandglass("grant", box.id, "LATE", "--user", "runner", env={"LATE": late})
    assert box.sh("echo $LATE | tee /workspace/file", user="runner").text == "***\n"
    assert box.sh("echo ${LATE-unset}").text == "unset\n"
    box.open_gate("go")
    assert cli.stdout.read() == b"***\n"
    assert "PIN" in sandglass("grant", box.id, "PIN", env={"PIN": "123"}, code=125).err
    assert box.remove()["bundle"]["masked"] == 1
    assert traces.places_with([late.encode()], traces.state_of(sandglass.home)) == []


def test_names_command_lines_labels_and_errors_are_masked_in_every_record(sandglass):
    steps = [{"name": f"name {SECRET}", "run": f"touch file-{SECRET.replace('/', '%2F')}"},
             {"argv": [SECRET], "continue_on_error": True}, {"name": SECRET, "run": "true", "user": SECRET}]
    outcome = sandglass.run("--secret", "S", "--json", project=SECRET, labels={SECRET: f"value {SECRET}"}, steps=steps,
                            bundle=["file-*", SECRET], code=125)
    record, run = outcome.json, sandglass.latest()
    assert (record["project"], record["labels"]) == ("***", {"***": "value ***"})
    assert (record["steps"][0]["name"], record["steps"][0]["command"]) == ("name ***", "touch file-***")
    assert [file["path"] for file in run.manifest()["files"]] == ["file-***"]
    shown = {"run": outcome.out + outcome.err.encode(), "logs": run.logs("--json"), "ls": sandglass("ls", "-a").out}
    assert traces.places_with([b"Zq7xK2mVw9"], {**shown, **traces.state_of(sandglass.home)}) == []


def test_a_refusal_does_not_repeat_a_secret(sandglass):
    for spec in {"image": SECRET}, {"class": SECRET}, {"bundle": ["/" + SECRET]}, {"timeout": SECRET}:
        assert SECRET not in sandglass.run("--secret", "S", steps=["true"], **spec, code=125).err, spec


def test_the_console_is_masked(box):
    box.sh('echo "console: $S" >/dev/console; echo "<0>kernel: $S" >/dev/kmsg', user="root")
    for line in "console: ***", "kernel: ***":
        eventually(lambda: line in box.sandglass("console", box.id).text)


def test_after_a_run_that_prints_a_secret_in_every_form_none_is_on_the_host(sandglass):
    forms = subprocess.check_output(["bash", "-c", EVERY_FORM], env=sandglass.env).split()
    needles = {form[4:18] for form in forms} | {SECRET.encode("utf-16-le")}
    script = f'({EVERY_FORM} printf %s "$S" | iconv -t utf-16le) | tee /workspace/forms /dev/stderr /dev/console'
    run = sandglass.run_detached("--secret", "S", bundle=["*"], steps=[
        {"run": script, "user": "root"}, 'tr -d "\\0" <forms >text; set -x; : "$S"; echo waiting$?; ' + gate("never")])
    run.await_log("waiting0")
    run.sh(EVERY_FORM, "--raw")
    assert traces.places_with(needles, {**traces.process_details(), **traces.state_of(sandglass.home)}) == []
    assert run.remove()["bundle"]["masked"] >= len(forms)
    sandglass("shutdown")
    state = traces.state_of(sandglass.home)
    assert traces.places_with([b"waiting0"], state) and traces.places_with(needles, state) == []
    for path in sandglass.images.glob("templates/*/*"):
        assert not any(SECRET[8:18].encode() in part for part in traces.written_parts(path)), path
