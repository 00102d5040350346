"""What the API tells of a sandbox's running commands and its use."""

from support.harness import eventually


def test_running_commands_are_listed_and_samples_outlast_the_sandbox(sandglass):
    sandglass.configure(time={"heartbeat": "100ms"})
    box = sandglass.create("--image", "test")
    box.job("server", "echo $$ >pid; echo up; sleep 100")
    box.await_log("up\n")
    pid = int(box.sh("cat pid").text)
    assert [(each["name"], each["pid"]) for each in box.api("GET", "/commands").json] == [("server", pid)]

    eventually(lambda: len(box.api("GET", "/metrics").json) > 2)
    box.remove()
    first, *later = box.api("GET", "/metrics").json
    assert 0 < first["memory_used"] < first["memory_total"]
    assert box.api("GET", "/metrics", since=first["time"]).json == later
