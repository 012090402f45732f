"""Compares the library with `devmap predict` at random launches: SOURCE FILE..."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import devmap

source, *files = sys.argv[1:]
frozen = Path(__file__).parents[3] / "tests/frozen/machine"
rng = random.Random(13)
names = ["blur", "matmul", "reduce", "saxpy", "spmv"]
work = json.loads(subprocess.check_output(["devmap", "work", source, "--json"]))["kernels"]
integers = {
    kernel["name"]: {it["position"] for it in kernel["formula"]["arguments"] if it["bits"]}
    for kernel in work
}
# The slowdown is invented.
shutil.copytree(frozen, "loaded")
slowdown = {"base": 0.1, "stretch": 4, "level": 4, "exponent": 1, "coverage": 0.9, "factor": 1.2}
physical = {"costs": {"streamed_1mib": 1e-9}, **slowdown}
Path("loaded/slowdown-gpu.json").write_text(json.dumps({"format": 2, "physical": physical}))
seen, count = set(), 0
for name, interferers in [("ryzen-7-3700x+rtx-2080", 0), (str(frozen), 0), ("loaded", 1)]:
    launches, table = [], "kernel,global,local,args,launch-count,trips,resident\n"
    for kernel in names * 20:
        local = rng.choice([None, (rng.randint(1, 32), rng.randint(1, 8))])
        if kernel == "reduce":
            local = (128, 1)
        sizes = tuple(2 ** rng.randint(0, 8) * side for side in local or (rng.randint(1, 99), 3))
        arguments = [rng.randint(-2, 5000) for _ in range(6)]
        repeats, trips = rng.choice([1, 1, 500]), rng.choice([None, 0, 70])
        resident = rng.random() < 0.5
        launches.append((kernel, sizes, local, arguments, repeats, trips, resident))
        spelled = ["x".join(map(str, each or ())) for each in (sizes, local)]
        settings = " ".join(f"{at}={arguments[at]}" for at in integers[kernel])
        given = "" if trips is None else trips
        table += f"{kernel},{spelled[0]},{spelled[1]},{settings},{repeats},{given},{resident}\n"
    Path("launches.csv").write_text(table)
    command = ["devmap", "predict", source, "--machine", name, "--launches=launches.csv", "--json"]
    command += [f"--interferers={interferers}"] * (interferers > 0)
    verdicts = json.loads(subprocess.check_output(command))["kernels"]

    machine = devmap.Machine(name)
    for program in [machine.compile(Path(source).read_text()), *map(machine.load, files)]:
        for launch, verdict in zip(launches, verdicts, strict=True):
            kernel, sizes, local, arguments, repeats, trips, resident = launch
            call = program.kernel(kernel)(
                sizes, local, *arguments, launch_count=repeats, trips=trips, interferers=interferers
            )
            answer = call.predict(resident)
            for part in ["total", "kernel", "transfer"]:
                wanted = tuple(verdict["seconds"][device][part] for device in ["cpu", "gpu"])
                assert getattr(answer, part) == wanted, (name, launch, answer, wanted)
            assert (answer.device.name, answer.p_gpu) == (verdict["device"], verdict["p_gpu"])
            # The loaded machine's CPU has only the untrained model.
            is_guess = interferers and verdict["load"]["cpu"]["slowdown"] > 1
            is_known = verdict["exact"] and not is_guess
            assert answer.sure == (is_known and not 0.25 <= answer.p_gpu <= 0.75)
            seen.add((answer.device, answer.sure))
            count += 1
assert len(seen) == 4, seen
print(count, "answers are equal, with both devices chosen, sure and not")
