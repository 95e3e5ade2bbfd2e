"""Finds the worker model in use, and replaces it with a new fit that predicts no worse."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from aigents_site.scaling.formula import PUBLISHED, WorkerModel
from aigents_site.scaling.models import Calibration, CrawlSample
from aigents_site.scaling.records import JobTotals
from aigents_site.scaling.regression import FEWEST_OBSERVATIONS, Observation, error_of, fit

# Most samples are one small site. Keeping a few per size lets the rare large ones count.
SAMPLES_PER_SIZE = 10
FEWEST_NEW_SAMPLES = 10
# A model never predicts beyond its range, so one fitted on small backlogs alone would stay small.
FEWEST_SIZES = 6
_FITS_KEPT = 20


def fits() -> QuerySet[Calibration]:
    return Calibration.objects.filter(outdated=False).order_by("pk")


def in_use() -> Calibration | None:
    return fits().filter(adopted=True).last()


def current_model() -> WorkerModel:
    calibration = in_use()
    return WorkerModel.from_json(calibration.model) if calibration else PUBLISHED


def fit_and_adopt(observations: Sequence[Observation], *, refined: bool = False) -> Calibration:
    """Fit, and adopt the fit unless the model in use predicts these observations better."""
    found, old_error = fit(observations), error_of(current_model(), observations)
    statistics = {
        "coefficients": [estimate._asdict() for estimate in found.estimates],
        "n": len(observations),
        "r": found.r,
        "f": found.f,
        "p": found.p,
        "cross_validated_error": found.cross_validated_error,
        "previous_error": old_error,
    }
    with transaction.atomic():
        calibration = Calibration.objects.create(
            refined=refined,
            adopted=found.cross_validated_error <= old_error,
            model=asdict(found.model),
            statistics=statistics,
            observations=observations,
        )
        needed = [each.pk for each in (in_use(), _last_measured()) if each]
        older = Calibration.objects.order_by("-pk").values_list("pk", flat=True)[_FITS_KEPT:]
        Calibration.objects.filter(pk__in=list(older)).exclude(pk__in=needed).delete()
    return calibration


def report(calibration: Calibration) -> dict[str, Any]:
    return {**calibration.statistics, "adopted": calibration.adopted, "model": calibration.model}


def record_sample(work: JobTotals, cores: float) -> None:
    if not work.documents:
        return
    magnitude = work.documents.bit_length()
    best = work.best_engines(cores)
    CrawlSample.objects.create(
        magnitude=magnitude, documents=work.documents, size=work.size, workers=best
    )
    older = CrawlSample.objects.filter(magnitude=magnitude).order_by("-pk")[SAMPLES_PER_SIZE:]
    CrawlSample.objects.filter(pk__in=older).delete()


def observations_to_refine() -> list[Observation]:
    """Observations of the last calibration and of real jobs, or none if too few are new."""
    latest, measured = fits().last(), _last_measured()
    every = CrawlSample.objects.filter(outdated=False).order_by("pk")
    new = every.filter(ended_at__gt=latest.made_at) if latest else every
    if new.count() < FEWEST_NEW_SAMPLES:
        return []
    samples = every.values_list("documents", "size", "workers")
    found = [Observation(*row) for row in (*(measured.observations if measured else ()), *samples)]
    sizes = {each.documents.bit_length() for each in found}
    return found if len(found) >= FEWEST_OBSERVATIONS and len(sizes) >= FEWEST_SIZES else []


def _last_measured() -> Calibration | None:
    return fits().filter(refined=False).last()
