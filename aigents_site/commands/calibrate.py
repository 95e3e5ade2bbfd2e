"""`aigents calibrate`: times real engines on this machine and fits the worker model."""

import argparse
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aigents_lib.errors import BadInputError
from aigents_site.terminal import add_json_option, show, show_json, warn

if TYPE_CHECKING:
    from aigents_site.scaling.calibration.trials import Measurement


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        help="where to write the plot, as SVG (default: calibration.svg in the data folder)",
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from django.conf import settings

    from aigents_lib.machine import usable_cores
    from aigents_site.scaling.calibration import trials, workloads
    from aigents_site.scaling.overview import plot_of
    from aigents_site.scaling.policy import most_engines
    from aigents_site.scaling.refit import fit_and_adopt, report

    plot: Path = args.plot or settings.DATA_DIR / "calibration.svg"
    if plot.is_dir() or not os.access(plot if plot.exists() else plot.parent, os.W_OK):
        raise BadInputError(f"The plot cannot be written to {plot}.")
    planned, measured = workloads.for_calibration(most_engines(usable_cores())), []
    warn(f"Timing {len(planned)} workloads takes a few minutes. Keep the machine quiet meanwhile.")
    for measurement in trials.measure(planned):
        measured.append(measurement)
        warn(f"{len(measured)}/{len(planned)} {_progress(measurement)}")
    noise = trials.noise_of(measured)
    calibration = fit_and_adopt([each.observation(noise) for each in measured])
    plot.write_text(plot_of(calibration), encoding="utf-8")
    result = {**report(calibration), "noise": noise, "plot": str(plot)}
    if args.json:
        show_json({**result, "workloads": [_record(each, noise) for each in measured]})
    else:
        show(_summary(result))
    return 0


def _progress(measurement: "Measurement") -> str:
    workload = measurement.workload
    times = ", ".join(
        f"{size}: {'slower' if seconds == math.inf else f'{seconds:.1f} s'}"
        for size, seconds in measurement.seconds.items()
    )
    return f"sites × pages: {workload.sites} × {workload.pages}. By engines, {times}"


def _record(measurement: "Measurement", noise: float) -> dict[str, Any]:
    seconds = {size: s if s < math.inf else None for size, s in measurement.seconds.items()}
    observed = measurement.observation(noise)._asdict()
    return {**measurement.workload._asdict(), **observed, "seconds": seconds}


def _strength(result: dict[str, Any]) -> str:
    constant, *slopes = result["model"]["coefficients"]
    if not any(slopes):
        return f"n = {result['n']}. N = {constant:g} was best every time, so R and F do not apply."
    return "n = {n}, R = {r:.4f}, F = {f:.1f} (p = {p:.2g})".format_map(result)


def _summary(result: dict[str, Any]) -> str:
    row = "{term:<8}{value:>12.4g}{standard_error:>12.2g}{t:>8.2f}{p:>10.2g}".format_map
    verdict = "The new model is now in use." if result["adopted"] else "The old model is kept."
    lines = [
        "N = b0 + b1·Nd + b2·ln(Nd) + b3·Nd·No",
        "",
        f"{'Term':<8}{'Coefficient':>12}{'Std. error':>12}{'t':>8}{'p':>10}",
        *map(row, result["coefficients"]),
        "",
        _strength(result),
        "Times within {noise:.0%} and half a second of the fastest counted as equal.".format_map(
            result
        ),
        "Cross-validated error: {cross_validated_error:.2f} engines. ".format_map(result)
        + "The old model's error: {previous_error:.2f}.".format_map(result),
        f"{verdict} Plot: {result['plot']}",
    ]
    return "\n".join(lines)
