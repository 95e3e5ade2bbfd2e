"""Property tests are seeded and short. `--fuzz N` runs them alone, longer and on a new seed."""

import secrets

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws on literals in the modules loaded so far, which depend on the tests that
# a process ran before. It has no setting for that, and with them no run would repeat.
providers._get_local_constants = providers.Constants


def pytest_addoption(parser):
    parser.addoption("--fuzz", type=int, metavar="N", help="property tests only, N times as long")
    parser.addoption("--fuzz-seed", type=int, default=secrets.randbelow(10**9), metavar="SEED")


def pytest_collection_modifyitems(config, items):
    if not config.option.fuzz:
        return
    items[:] = [item for item in items if getattr(item.obj, "is_hypothesis_test", False)]
    for test in {item.obj for item in items}:
        # A test's own @settings outrank a profile, and cannot be applied twice.
        own = test._hypothesis_internal_use_settings
        longer = settings(own, max_examples=own.max_examples * config.option.fuzz)
        test._hypothesis_internal_use_settings = longer
        seed(config.option.fuzz_seed)(test)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    if config.option.fuzz:
        terminalreporter.write_line(f"To repeat this run: --fuzz-seed {config.option.fuzz_seed}")


def jumbles(pieces, longest=12):
    """Texts of a language's own pieces in any order, with now and then any character."""
    known = st.sampled_from(pieces)
    piece = st.integers(0, 7).flatmap(lambda n: known if n < 7 else st.characters(codec="utf-8"))
    return st.lists(piece, max_size=longest).map("".join)


@st.composite
def damaged(draw, whole, pieces):
    """One of the whole texts or byte strings, with up to three stretches replaced by pieces."""
    content = draw(st.sampled_from(whole))
    for _ in range(draw(st.integers(1, 3))):
        at, lost = draw(st.integers(0, len(content))), draw(st.sampled_from([0, 1, 2, 5, 40, 9999]))
        content = content[:at] + draw(st.sampled_from(pieces)) + content[at + lost :]
    return content
