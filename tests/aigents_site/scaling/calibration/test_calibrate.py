import argparse
import json
import math
from xml.etree import ElementTree

import pytest

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_site.commands import calibrate
from aigents_site.scaling import regression
from aigents_site.scaling.calibration import rig, workloads
from aigents_site.scaling.calibration.trials import Measurement, noise_of, sizes_for
from aigents_site.scaling.calibration.workloads import Workload
from aigents_site.scaling.overview import plot_of
from aigents_site.scaling.policy import most_engines
from aigents_site.scaling.refit import current_model, fit_and_adopt, report
from crawling.models import Site


@pytest.mark.once
def test_real_engines_are_timed_and_fitted_without_touching_the_users_sites(
    db, monkeypatch, tmp_path, capfd
):
    few = [Workload(2, pages, 300 * pages**2, latency=0) for pages in (1, 2, 3, 5)]
    monkeypatch.setattr(workloads, "for_calibration", lambda _: [*few, Workload(3, 1, 500, 0)])
    monkeypatch.setattr(regression, "FEWEST_OBSERVATIONS", 5)
    # Neither may reach the store of the trials.
    monkeypatch.setenv("DATABASE_URL", "nonsense")
    monkeypatch.setenv("AIGENTS_HOST_DELAY", "nonsense")
    calibrate.run(argparse.Namespace(plot=tmp_path / "fit.svg", json=True))
    printed = capfd.readouterr()
    result = json.loads(printed.out)
    assert "5/5 sites × pages: 3 × 1" in printed.err
    assert [each["documents"] for each in result["workloads"]] == [2, 4, 6, 10, 3]
    assert all(each["seconds"].keys() == {"1", "2"} for each in result["workloads"])
    assert all(each["seconds"][str(each["workers"])] > 0 for each in result["workloads"])
    assert result["adopted"] == (current_model().documents == (2, 10))
    assert len(ElementTree.parse(result["plot"]).findall("{*}circle")) == 5
    assert not Site.objects.exists()
    assert "n = 5" in calibrate._summary(result)


def test_plot_that_cannot_be_written_is_refused_before_any_timing(tmp_path):
    with pytest.raises(BadInputError, match="cannot be written"):
        calibrate.run(argparse.Namespace(plot=tmp_path / "missing" / "fit.svg", json=False))


def test_trials_refuse_a_store_that_was_not_made_for_them():
    with pytest.raises(WorkFailedError, match="made for that"), rig.set_up(Workload(1, 1, 1, 0)):
        pass


@pytest.mark.parametrize(("cores", "sizes"), [(1, [2, 1]), (2, [2, 1]), (8, [4, 3, 2, 1])])
def test_calibration_has_thirty_workloads_and_tries_the_engines_that_cores_allow(cores, sizes):
    planned = sorted(set(workloads.for_calibration(most_engines(cores))))
    assert len(planned) >= 30
    assert sizes_for(planned[0].sites, cores) == [2, 1]
    assert sizes_for(planned[-1].sites, cores) == sizes


def test_machine_on_which_one_engine_is_always_best_gets_a_constant_model(db):
    times = {2: 1.0, 1: 1.4}
    planned = workloads.for_calibration(1)
    fitted = fit_and_adopt([Measurement(each, times, None).observation(0.05) for each in planned])
    assert current_model().coefficients == (1, 0, 0, 0)
    assert current_model().workers(10**7, 10**11) == 1
    summary = calibrate._summary({**report(fitted), "noise": 0.05, "plot": ""})
    assert "N = 1 was best every time" in summary
    assert len(ElementTree.fromstring(plot_of(fitted)).findall("{*}circle")) == len(planned)


def test_noise_comes_from_repeated_trials_within_bounds():
    def noise(*repeats):
        return noise_of([Measurement(None, {4: 1.0, 1: math.inf}, each) for each in repeats])

    assert noise(1.05, 1 / 1.05, None) == pytest.approx(0.1, abs=0.01)
    assert (noise(1.0), noise(None), noise(3.0)) == (0.05, 0.05, 0.25)
