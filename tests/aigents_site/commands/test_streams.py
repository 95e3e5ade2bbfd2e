import os
import subprocess

import pytest

pytestmark = pytest.mark.once


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def run(aigents, request):
    def run(*args, redirect="", stdout=subprocess.PIPE):
        return subprocess.run(
            ["sh", "-c", f'exec "$@" {redirect}', "sh", *aigents.command, *args],
            env=aigents.env | {"PYTHONUNBUFFERED": request.param},
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )

    return run


def test_reader_that_leaves_changes_no_exit_status(aigents, run):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("export", stdout=writer)
    aigents.env["AIGENTS_EMBEDDING_MODEL"] = str(aigents.folder / "missing")
    failed = run("doctor", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, failed.returncode) == (0, "", 1)
    assert "Error" not in failed.stderr


@pytest.mark.parametrize("args", [["export"], ["sites", "--help"]])
def test_output_without_room_is_a_failure_with_its_cause(run, args):
    result = run(*args, redirect=">/dev/full")
    assert result.returncode == 1
    assert result.stderr == "The output is not whole: No space left on device.\n"


@pytest.mark.parametrize("redirect", ["2>&-", "2>/dev/full"])
def test_warning_that_has_nowhere_to_go_is_dropped(run, redirect):
    result = run("match", "a {b", redirect=f"</dev/null {redirect}")
    assert (result.returncode, result.stdout) == (2, "")


def test_command_works_with_every_stream_closed(run, tmp_path):
    assert run("backup", tmp_path / "copy.zip", redirect="<&- >&- 2>&-").returncode == 0
    assert (tmp_path / "copy.zip").exists()
