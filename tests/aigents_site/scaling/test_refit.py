import math
import random

import pytest

from aigents_site.scaling import refit
from aigents_site.scaling.formula import PUBLISHED
from aigents_site.scaling.models import Calibration, CrawlSample
from aigents_site.scaling.records import JobTotals
from aigents_site.scaling.regression import Observation
from aigents_site.scaling.tasks import refine_model

pytestmark = pytest.mark.django_db
SIZES = [round(1.27**n) for n in range(30)]


def measured(workers_for):
    return [Observation(size, 900 * size, round(workers_for(size))) for size in SIZES]


def note_spells(sizes, workers):
    for size in sizes:
        work = JobTotals(jobs=999, documents=size, size=900 * size, cpu_seconds=999)
        refit.record_sample(work, cores=2 * workers)


def test_better_fit_is_adopted_and_a_worse_one_is_not():
    assert refit.current_model() == PUBLISHED
    assert refit.fit_and_adopt(measured(lambda size: 1 + math.log(size))).adopted
    good, chance = refit.current_model(), random.Random(2)
    assert good.workers(1000, 900_000) == 8
    worse = refit.fit_and_adopt(measured(lambda size: 1 + math.log(size) + chance.choice([-1, 1])))
    assert worse.statistics["cross_validated_error"] > worse.statistics["previous_error"]
    assert not worse.adopted
    assert refit.current_model() == good


def test_real_jobs_refine_a_calibration_once():
    refit.fit_and_adopt(measured(lambda size: 2))
    note_spells(SIZES * 3, workers=30)
    refine_model()
    refine_model()
    assert refit.current_model().workers(100, 90_000) > 15
    assert [each.refined for each in Calibration.objects.order_by("pk")] == [False, True]


def test_small_jobs_alone_neither_pile_up_nor_replace_the_model():
    note_spells([1, 2, 5, 9] * 12, workers=1)
    refine_model()
    assert CrawlSample.objects.count() == 4 * refit.SAMPLES_PER_SIZE
    assert refit.current_model() == PUBLISHED


def test_fits_and_samples_of_waiting_processes_size_no_engines():
    refit.fit_and_adopt(measured(lambda size: 2))
    note_spells(SIZES * 3, workers=30)
    for model in (Calibration, CrawlSample):
        model.objects.update(outdated=True)
    assert (refit.current_model(), refit.observations_to_refine()) == (PUBLISHED, [])


def test_old_fits_go_but_never_the_one_in_use(monkeypatch):
    monkeypatch.setattr(refit, "_FITS_KEPT", 1)
    first = refit.fit_and_adopt(same := measured(lambda size: 1 + math.log(size)))
    for _ in range(3):
        last = refit.fit_and_adopt(same, refined=True)
    assert set(Calibration.objects.all()) == {first, last}
