"""The same work through the E2B SDK and through the native API, from one Node.js process, with one key."""

import json
import os
import subprocess
from pathlib import Path

from support.e2b import sdk_variables
from support.team import Team
from timing import Rows, fresh_home, ms


def measure(sandglass: Path) -> Rows:
    with fresh_home(sandglass) as operator:
        operator("image", "build", "e2b", timeout=1200)
        operator("shutdown")
        variables = {"PATH": os.environ["PATH"], **sdk_variables(Team(operator).member())}
        script = Path(__file__).with_name("e2b.js")
        results = json.loads(subprocess.run(["node", script], env=variables, check=True, stdout=subprocess.PIPE).stdout)
    return [(f"E2B SDK: {label}", f"{ms(sdk)}; native API {ms(native)}; {sdk / native:.2f} times as long")
            for label, (sdk, native) in results.items()]
