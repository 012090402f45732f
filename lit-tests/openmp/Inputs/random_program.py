"""Prints a seeded C program that mixes OpenMP regions, data environments and updates.

Its output shows any copy that is made or left out, as the host and the device change their copies
apart. It never reads what OpenMP leaves undefined.
"""

import random
import sys

ARRAYS = ["a", "b", "c", "d"]
LENGTH = 32
STEPS = 400
REGIONS = 24

LOOPS = [
    "target teams distribute parallel for {clauses}\n{loop}",
    "target teams distribute parallel for simd {clauses}\n{loop}",
    "target teams distribute parallel for schedule(dynamic) {clauses}\n{loop}",
    "target teams loop {clauses}\n{loop}",
    "target teams distribute {clauses}\n{loop}",
    "target parallel for {clauses}\n{loop}",
    "target {clauses}\n{loop}",
]


def region(choose: random.Random, name: str) -> str:
    """Gives a function whose region may write to either array, whichever way that is mapped."""
    kinds = [
        choose.choice(["to", "tofrom", "tofrom", "always, to", "always, tofrom"]) for _ in "xy"
    ]
    body = choose.choice(
        [
            "x[i] = 3 * x[i] + y[i];",
            "x[i] += y[i] + k;",
            "{ x[i] ^= y[i]; y[i] += k; }",
            "*(k & 1 ? x + i : y + i) += 7;",
            "x[i] += y[i] + shared;",
            "total += x[i] * y[i];",
            "x[i] = y[i] + i;",
        ]
    )
    directive = choose.choice(LOOPS)
    if body.startswith("x[i] = y") and choose.random() < 0.5:
        kinds[0] = "from"
    clauses = f"map({kinds[0]}: x[:n]) map({kinds[1]}: y[:n])"
    if "total" in body:
        clauses += " map(total)" if directive == LOOPS[-1] else " reduction(+: total)"
    pragma = directive.format(clauses=clauses, loop=f"for (int i = 0; i < n; i++) {body}")
    return (
        f"static void {name}(int n, unsigned *x, unsigned *y, unsigned k) {{\n"
        f"unsigned total = 0;\n#pragma omp {pragma}\nshow(total);\n}}"
    )


def steps(choose: random.Random, count: int, mapped: set[str], held: set[str]) -> list[str]:
    """`mapped` has the arrays that are on the device, and `held` those that must stay there."""
    lines = []
    while count > 0:
        count -= 1
        one, other = choose.sample(ARRAYS, 2)
        whole, kind = f"{one}[:{LENGTH}]", choose.random()
        if kind < 0.55:
            n = choose.randint(1, LENGTH)
            x, y = (f"{it} + {choose.randint(0, LENGTH - n)}" for it in (one, other))
            lines.append(
                f"region{choose.randrange(REGIONS)}({n}, {x}, {y}, {choose.randrange(9)});"
            )
        elif kind < 0.7:
            lines.append(f"{one}[{choose.randrange(LENGTH)}] += 5, shared++;")
        elif kind < 0.8:
            way, what = choose.choice(["to", "from"]), choose.choice([whole, whole, "shared"])
            lines.append(f"#pragma omp target update {way}({what})")
        elif one in mapped - held:
            mapped.remove(one)
            way = choose.choice(["from", "release", "delete"])
            lines.append(f"#pragma omp target exit data map({way}: {whole})")
        elif kind < 0.85 and one not in mapped:
            mapped.add(one)
            lines.append(f"#pragma omp target enter data map(to: {whole})")
        elif kind < 0.9 and one not in mapped:
            mapped.add(one)
            inner = steps(choose, choose.randint(1, 6), mapped, held | {one})
            mapped.remove(one)
            way = choose.choice(["to", "tofrom"])
            lines += [f"#pragma omp target data map({way}: {whole})", "{", *inner, "}"]
    return lines


def program(seed: int) -> str:
    choose = random.Random(seed)
    arrays = ", ".join(f"*{name} = memory[{at}]" for at, name in enumerate(ARRAYS))
    return "\n".join(
        [
            "int printf(const char *, ...);",
            "unsigned shared = 1;\n#pragma omp declare target(shared)",
            # The gap keeps one array's end from being the next one's start.
            f"static unsigned memory[{len(ARRAYS)}][{LENGTH + 1}];",
            "static void show(unsigned hash) {",
            f"for (int at = 0; at < {len(ARRAYS)}; at++) for (int i = 0; i < {LENGTH}; i++)",
            'hash = 31 * hash + memory[at][i];\nprintf("%u\\n", hash);\n}',
            *(region(choose, f"region{at}") for at in range(REGIONS)),
            f"int main(void) {{\nunsigned {arrays};",
            f"for (int i = 0; i < {LENGTH}; i++) a[i] = i, b[i] = i * i, c[i] = 9 - i, d[i] = 2;",
            *steps(choose, STEPS, set(), set()),
            "show(0);\n}",
        ]
    )


print(program(int(sys.argv[1])))
