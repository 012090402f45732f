"""Prints one count of each kernel, or its buffers' copies, from `devmap work --json`."""

import json
import sys

for kernel in json.load(sys.stdin)["kernels"]:
    if sys.argv[1] == "copies":
        copies = (
            f"{it['name']} {it['sent_bytes']}/{it['fetched_bytes']}" for it in kernel["buffers"]
        )
        print(kernel["name"], *sorted(copies))
    else:
        print(
            kernel["name"], "exact" if kernel["exact"] else "guessed", kernel["counts"][sys.argv[1]]
        )
