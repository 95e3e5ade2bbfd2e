"""The API against its own OpenAPI schema."""

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import got_request_exception, request_finished, request_started
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from schemathesis import GenerationMode

from aigents_site.accounts.tokens import new_token
from tests.support.belongings import belongings

EXAMPLES = 5
KINDS = {"search/live": "live", "trust": "trust"}


def test_schema_is_valid_and_generated_without_a_warning(capsys):
    GENERATOR_STATS.reset()
    validate_schema(SchemaGenerator().get_schema(public=True))
    assert not GENERATOR_STATS, capsys.readouterr().err


@pytest.fixture
def application(db):
    """As Django's test client does, it keeps the connection that holds the test's rows."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def crashes():
    """Each 500, once for each place that causes it."""
    found = {}

    def note(request, **_):
        crash = pytest.ExceptionInfo.from_current()
        place = f"{crash.traceback[-1].path}:{crash.traceback[-1].lineno + 1}"
        found[place] = f"{request.method} {request.get_full_path()}: {crash.value!r}"

    got_request_exception.connect(note)
    yield found
    got_request_exception.disconnect(note)


def real_ids(path, own):
    """Random ids would all end in a 404, before the body is read."""
    ids = {}
    for part in path.removeprefix("/api/v1/").split("}")[:-1]:
        collection, name = part.strip("/").split("/{")
        kind = "key" if name == "key" else KINDS.get(collection, collection.removesuffix("s"))
        if kind in own:
            ids[name] = own[kind]
    return ids


@pytest.mark.timeout(900)
def test_schemathesis_finds_no_server_error(application, crashes, user, no_network):
    own = belongings(user, "kettle")
    headers = {"Authorization": f"Token {new_token(user, 'Fuzzing')}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", application)
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses = {operation.label: set() for operation in operations}

    def send(case, real):
        if real:
            case.path_parameters = {**case.path_parameters, **real_ids(case.path, own)}
            if isinstance(case.body, dict):
                named = {"site": own["site"], "topic": own["topic"], "host": own["key"]}
                case.body = {name: named.get(name, value) for name, value in case.body.items()}
        with transaction.atomic():
            statuses[case.operation.label].add(case.call(headers=headers).status_code)
            transaction.set_rollback(True)

    for operation in operations:
        has_input = operation.body or operation.query
        for mode in GenerationMode if has_input else [GenerationMode.POSITIVE]:

            @hypothesis.settings(max_examples=EXAMPLES, phases=[hypothesis.Phase.generate])
            @hypothesis.given(operation.as_strategy(generation_mode=mode))
            def fuzz(case):
                if case.path_parameters:
                    send(case, real=False)
                send(case, real=True)

            fuzz()

    assert crashes == {}
    assert [label for label, seen in statuses.items() if max(seen) >= 500] == []
    reached = [label for label, seen in statuses.items() if min(seen) < 300]
    assert len(reached) > len(operations) / 2
