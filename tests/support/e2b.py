"""What points the E2B SDK at a supervisor on loopback, and at nothing else."""


def sdk_variables(member):
    url = f"http://127.0.0.1:{member.port}"
    return {"E2B_API_URL": url, "E2B_SANDBOX_URL": url, "E2B_DOMAIN": "e2b.invalid",
            "E2B_API_KEY": member.key["key"].replace("sg_", "e2b_")}
