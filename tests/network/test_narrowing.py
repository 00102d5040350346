"""A connection is judged again when the policy narrows, and not by the guest's word."""

from support.harness import eventually


def test_a_connection_that_only_claims_an_allowed_name_is_closed_when_the_policy_narrows(sandglass, box):
    box.job("claim", "curl -sSo/dev/null --limit-rate 1M --connect-to ::six.test: https://web.test/megabytes/100000")

    def states():
        return [each["state"] for each in sandglass("egress", box.id, "--json").json if each["received"]]

    assert eventually(states) == ["open"]
    sandglass("network", box.id, "--allow", "web.test")
    assert states() == ["closed"]
    assert [each["host"] for each in sandglass("egress", box.id, "--denied", "--json").json] == ["six.test"]
