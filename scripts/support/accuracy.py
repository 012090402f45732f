"""Usage: accuracy.py RESULTS PLOT.svg

Turns the JSON that scripts/accuracy collects into tables and a plot.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

from matplotlib import pyplot

PROTOCOLS = ["rows", "kernels", "programs", "suites"]
PLATFORMS = {"amd": "AMD Tahiti 7970", "nvidia": "NVIDIA GTX 970"}
Outcome = dict[str, Any]
Pick = Callable[[Outcome], Outcome]
MODELS: dict[str, tuple[str, Pick]] = {
    "Better single device": ("tuned", lambda outcome: outcome["baselines"][0]),
    "Trees on the launch alone": ("tuned", lambda outcome: outcome["baselines"][1]),
    "Paper recipe": ("paper", lambda outcome: outcome["model"]),
    "Tuned recipe": ("tuned", lambda outcome: outcome["model"]),
}


def outcomes(run: str, protocol: str) -> list[Outcome]:
    """One for each platform."""
    run = "table-1" if (run, protocol) == ("paper", "rows") else run
    files = [Path(sys.argv[1], f"{run}-{platform}.json") for platform in PLATFORMS]
    results = [result for file in files for result in json.loads(file.read_text())["results"]]
    return [result for result in results if result["protocol"] == protocol]


def both(values: list[float]) -> str:
    return f"{100 * mean(values):.1f} ({100 * values[0]:.1f} / {100 * values[1]:.1f})"


def line(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def tables() -> None:
    figures = [(protocol, "accuracy") for protocol in PROTOCOLS] + [("programs", "share_of_oracle")]
    fresh = {"Tuned recipe, other folds": ("fresh-folds", MODELS["Tuned recipe"][1])}
    for name, (run, pick) in (MODELS | fresh).items():
        line(name, *(both([pick(o)[key] for o in outcomes(run, p)]) for p, key in figures))
    print()
    for protocol in PROTOCOLS:
        found = outcomes("tuned", protocol)
        keys = [("accuracy_spread", 100, 1), ("f1", 1, 2), ("speedup", 1, 2)]
        keys += [("calibration_error", 1, 3)]
        cells = [" / ".join(f"{by * o['model'][k]:.{n}f}" for o in found) for k, by, n in keys]
        cells += [both([o["familiar"]["share"] for o in found])]
        cells += [both([o[k]["accuracy"] for o in found]) for k in ("familiar", "unfamiliar")]
        line(f"`{protocol}`", *cells)
    print()
    for scores in zip(*(outcome["classifiers"] for outcome in outcomes("paper", "rows"))):
        line(scores[0]["name"], both([each["accuracy"] for each in scores]))
    print()
    for run, protocol in [("paper", "rows")] + [("tuned", protocol) for protocol in PROTOCOLS]:
        again = [outcome["recompiled"] for outcome in outcomes(run, protocol)]
        columns = ["accuracy_as_published", "accuracy", "same_decision"]
        line(f"{run}, `{protocol}`", *(f"{100 * mean(a[k] for a in again):.1f}" for k in columns))
    print()
    for file in sorted(Path(sys.argv[1]).glob("without-*-amd.json")):
        run = file.name.removesuffix("-amd.json")
        changes = [
            mean(o["model"][key] for o in outcomes(run, protocol))
            - mean(o["model"][key] for o in outcomes("all-parts", protocol))
            for protocol, key in figures
            if protocol != "suites"
        ]
        calibration = mean(o["model"]["calibration_error"] for o in outcomes(run, "kernels"))
        line(run, *(f"{100 * change:+.1f}" for change in changes), f"{calibration:.3f}")
    print()


def plot() -> None:
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "devmap"}
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
    colours = ["#cccccc", "#888888", "#e6821e", "#3278c8"]
    for side, (panel, title) in enumerate(zip(panels, PLATFORMS.values())):
        for at, (name, (run, pick)) in enumerate(MODELS.items()):
            heights = [100 * pick(outcomes(run, p)[side])["accuracy"] for p in PROTOCOLS]
            places = [group + 0.21 * (at - 1.5) for group in range(len(PROTOCOLS))]
            label = name if side == 0 else None
            bars = panel.bar(places, heights, 0.2, color=colours[at], label=label)
            panel.bar_label(bars, fmt="%.0f", fontsize=8)
        panel.set(title=title, xticks=range(len(PROTOCOLS)), xticklabels=PROTOCOLS, ylim=(0, 100))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("accuracy, %")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    tables()
    plot()
