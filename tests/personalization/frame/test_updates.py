import subprocess
import sys
from datetime import timedelta

from django.utils import timezone

from crawling.crawler.runner import crawl_now
from crawling.models import Crawl, Schedule
from crawling.sites import add_site
from personalization.frame import freshness, tasks
from personalization.frame.hosts import update_host
from personalization.frame.models import Generation, GenerationPart, Host, Update
from personalization.frame.serving import snapshots
from personalization.frame.tasks import request_update
from personalization.frame.updates import graph, runner, steps
from personalization.frame.updates.triggers import TRIGGERS, fired, quietest_start
from search.models import Page
from tests.support.hosts import PAGES, Frame, fill, log_of
from tests.support.mailbox import text_of
from tests.support.website import Reply, html


def ran(frame, triggers):
    update = runner.begin(frame.host, triggers)
    while runner.advance(update.pk):
        pass
    update.refresh_from_db()
    frame.host.refresh_from_db()
    assert update.state == "done"
    return {name for name, outcome in update.outcomes.items() if outcome != "skipped"}


def test_each_step_comes_after_those_that_it_needs():
    order = list(graph.STEPS)
    assert all(order.index(n) < order.index(s) for s in order for n in graph.STEPS[s].needs)


def test_an_estimate_is_the_slowest_past_run_scaled_to_the_hosts_size():
    assert graph.estimate("terms", [(2, 1000), (3, 1000), (9, 10)], 1500) == 4.5
    assert graph.estimate("terms", [], 2000) == 2 * graph.STEPS["terms"].first_guess


def test_quiet_hours_are_those_with_the_fewest_visits():
    assert quietest_start([hour for hour in range(24) if hour not in (23, 0, 1)] * 20) == 23
    assert quietest_start([2, 3]) == 2


def test_each_trigger_starts_at_the_step_that_it_affects(frame):
    assert fired(frame.host) == []
    frame.banner()
    assert (fired(frame.host), ran(frame, ["banners"])) == (["banners"], {"banners"})
    for _ in range(3):
        frame.post("search", q="eclipse")
    assert (fired(frame.host), ran(frame, ["queries"])) == (["queries"], {"queries", "names"})
    frame.load(log_of([PAGES[:2]] * 49))
    assert fired(frame.host) == []
    frame.visit("/")
    assert fired(frame.host) == ["sessions"]
    assert ran(frame, ["sessions"]) == {"sessions", "transitions", "rules", "patterns", "blend"}
    frame.website["/about"] = html("<p>Quite other people write here now.</p>")
    frame.crawl()
    assert fired(frame.host) == ["pages"]
    assert {"pages", "terms", "concepts"} <= ran(frame, ["pages"])
    del frame.website["/about"]
    frame.crawl()
    assert fired(frame.host) == ["pages"]


def test_with_nothing_changed_dependants_skip_and_the_generation_stays(frame):
    before = frame.host.generation
    assert ran(frame, TRIGGERS) == {trigger.step for trigger in TRIGGERS.values()}
    assert frame.host.generation == before


def test_the_time_limit_comes_from_past_runs_of_the_steps_to_be_run(frame):
    Update.objects.update(seconds={"queries": 100, "names": 50, "terms": 9000})
    update = runner.begin(frame.host, ["queries"])
    limit = (update.deadline - update.started_at).total_seconds()
    assert round(limit) == graph.time_limit({"both": 150})


def test_two_updates_never_overlap_even_while_a_cancelled_step_runs_on(frame):
    update = runner.begin(frame.host, TRIGGERS)
    assert runner.begin(frame.host, TRIGGERS) is None
    Update.objects.filter(pk=update.pk).update(holder="another-machine:1:x")
    assert not runner.advance(update.pk)
    runner.cancel(update, "Stopped.")
    assert runner.begin(frame.host, TRIGGERS) is None


def test_a_failed_step_cancels_the_rest_and_the_owner_is_told(
    frame, monkeypatch, work_off, mailbox, signed_in, user
):
    user.email = "ada@example.org"
    user.save()
    before, parts = frame.links("/garden/pea"), GenerationPart.objects.count()
    frame.load(log_of([["/garden/pea", "/stars/moon"]] * 20))
    monkeypatch.setattr(steps, "patterns", lambda work: 1 / 0)
    update = frame.update()
    said = list(update.messages.values_list("kind", "sender", "receiver"))
    assert {
        ("request", "coordinator", "rules"),
        ("inform", "rules", "coordinator"),
        ("failure", "patterns", "coordinator"),
        ("cancel", "coordinator", "blend"),
    } <= set(said)
    assert (frame.links("/garden/pea"), GenerationPart.objects.count()) == (before, parts)
    assert "division by zero" in signed_in.get(f"/hosts/{frame.host.pk}/").text
    mailbox.stop()
    work_off()
    mailbox.start()
    assert Update.objects.exclude(mail_due_at=None).update(mail_due_at=timezone.now()) == 1
    work_off(), frame.update(), work_off()
    assert mailbox.recipients == ["ada@example.org"]
    assert "division by zero" in text_of(mailbox.mails[0])


def test_a_step_that_outlives_the_time_limit_changes_nothing(frame, monkeypatch, work_off):
    frame.banner()
    update, real = runner.begin(frame.host, ["banners"]), steps.banners

    def slow(work):
        made = real(work)
        Update.objects.filter(pk=update.pk).update(deadline=timezone.now())
        work_off()
        return made

    monkeypatch.setattr(steps, "banners", slow)
    while runner.advance(update.pk):
        pass
    update.refresh_from_db()
    assert (update.state, update.error) == ("cancelled", "It ran past its time limit.")
    assert Generation.objects.count() == 1


def test_visitors_do_not_wait_while_a_new_generation_is_loaded(frame):
    frame.load(log_of([["/garden/pea", "/stars/moon"]] * 20))
    before = frame.links("/garden/pea")
    ran(frame, ["sessions"])
    with snapshots._loading:
        assert frame.links("/garden/pea") == before
    assert frame.links("/garden/pea") != before


def test_old_generations_are_deleted(frame):
    for _ in range(3):
        frame.banner()
        ran(frame, ["banners"])
    assert (Generation.objects.count(), GenerationPart.objects.count()) == (2, len(graph.STEPS) + 1)


def test_updates_wait_for_the_quiet_hours_except_the_first_and_one_asked_for(new_frame, work_off):
    def generations_after(hours_until_quiet):
        update_host(new_frame.host, quiet_hour=(timezone.now().hour + hours_until_quiet) % 24)
        Host.objects.update(triggers_due_at=timezone.now())
        work_off()
        return Update.objects.filter(state="done").count()

    assert generations_after(12) == 0
    new_frame.crawl()
    assert generations_after(12) == 1
    for _ in range(3):
        new_frame.host.queries.create(text="kale", results=1)
    assert [generations_after(12), generations_after(-1), generations_after(-1)] == [1, 2, 2]
    request_update(new_frame.host, crawl=False)
    assert [generations_after(12), generations_after(12)] == [3, 3]


def test_an_update_asked_for_waits_for_a_full_crawl_but_for_no_routine_one(frame, work_off):
    before = Update.objects.count()
    crawl = Crawl.objects.create(source=frame.host.site.source)
    Schedule.objects.update(crawl=crawl)
    for full, begun in ((True, 0), (False, 1)):
        Crawl.objects.update(full=full)
        request_update(frame.host, crawl=False)
        work_off()
        assert Update.objects.count() == before + begun


def test_a_step_whose_message_was_lost_is_offered_again(frame, work_off):
    update = runner.begin(frame.host, TRIGGERS)
    Update.objects.update(nudged_at=timezone.now() - timedelta(minutes=1))
    work_off()
    update.refresh_from_db()
    assert update.state == "done"


def test_a_sample_estimates_the_changed_share_and_decides_on_a_crawl(new_frame, monkeypatch):
    new_frame.crawl()
    assert freshness.take_sample(new_frame.host) == (0, False)
    for path in PAGES[:7]:
        new_frame.website[path] = html(f"<p>Something else entirely about {path}.</p>")
    assert freshness.take_sample(new_frame.host) == (0.5, False)
    new_frame.crawl()
    monkeypatch.setattr(freshness, "SAMPLE_SIZE", 3)
    new_frame.website.take_paths()
    assert not freshness.needs_crawl(new_frame.host)
    assert len(set(new_frame.website.take_paths()) & set(PAGES)) <= 3


def test_a_page_that_nothing_links_to_is_read_once_pinned_and_never_for_being_visited(frame):
    for path in ("/pinned", "/private"):
        frame.website[path] = html(f"<p>{path}</p>")
    frame.load(log_of([["/", "/private"]] * 10))
    for _ in range(10):
        frame.visit("/", "/private")
    update_host(frame.host, pinned=["/pinned"])
    frame.update()
    assert frame.links("/")[0] == "/pinned"
    assert not Page.objects.filter(url=frame.website.url("/private")).exists()


def test_what_others_had_read_outside_the_hosts_folder_is_not_offered(
    user, other_user, website, client
):
    fill(website)
    website["/garden/"] = html('<a href="pea">Peas</a> <a href="/stars/mars">Mars</a>')
    frame = Frame(user, website, client, "/garden/")
    crawl_now(add_site(other_user, website.url("/garden/"), whole_site=True), full=True)
    frame.update()
    links = frame.links("/garden/")
    assert links
    assert all(path.startswith("/garden/") for path in links)
    assert frame.post("search", q="telescope").json()["results"] == []


def test_a_host_that_is_down_is_updated_from_its_stored_pages(frame):
    frame.website["/"] = Reply("Down", status=500)
    assert "stored pages are used" in frame.crawl()
    assert len(frame.links("/garden/pea")) == 5


def test_a_generation_of_an_earlier_release_is_built_anew_at_any_hour(frame, monkeypatch):
    monkeypatch.setattr(tasks, "is_quiet", lambda *_: False)
    Generation.objects.update(layout=1)
    GenerationPart.objects.update(data=b"unreadable", digest="")
    frame.host.revise()
    assert len(frame.links("/garden/pea")) == 5
    tasks.consider_update(frame.host.pk)
    while runner.advance(frame.host.last_update.pk):
        pass
    frame.host.refresh_from_db()
    assert frame.host.parts
    assert all(path.startswith("/garden/") for path in frame.links("/garden/pea")[:4])


def test_serving_loads_neither_scipy_nor_scikit_learn():
    code = (
        "import django, sys; django.setup(); import personalization.frame.urls;"
        "assert 'numpy' not in sys.modules; import personalization.frame.serving.recommender;"
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
