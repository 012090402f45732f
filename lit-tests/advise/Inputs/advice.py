"""Runs `devmap advise` for the tests' checks."""

import json
import subprocess
from typing import Any


def advise(*command: str, flags: tuple[str, ...] = ()) -> Any:
    start = ["devmap", "advise", "--machine=ryzen-7-3700x+rtx-2080", "--json", *flags, "--"]
    return json.loads(subprocess.check_output([*start, *command]))
