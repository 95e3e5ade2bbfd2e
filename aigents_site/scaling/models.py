"""The fitted worker models, and what the workers have needed, been granted and done."""

from django.db import models
from django.utils import timezone

_OUTDATED = "It counts processes that waited for sites, not engines."


class Calibration(models.Model):
    """One fit of the worker model. The latest that was adopted is in use."""

    made_at = models.DateTimeField(default=timezone.now)
    refined = models.BooleanField(default=False, help_text="Fitted on real jobs too.")
    adopted = models.BooleanField(help_text="It predicted no worse than the model before it.")
    model = models.JSONField()
    statistics = models.JSONField()
    observations = models.JSONField(help_text="Each is documents, bytes and the best workers.")
    outdated = models.BooleanField(default=False, help_text=_OUTDATED)

    def __str__(self) -> str:
        return f"Calibration of {self.made_at:%Y-%m-%d %H:%M}"


class CrawlSample(models.Model):
    """A stretch of real crawling on one node, as an observation for the next fit."""

    ended_at = models.DateTimeField(default=timezone.now)
    magnitude = models.PositiveSmallIntegerField(help_text="Binary digits of `documents`.")
    documents = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    workers = models.PositiveIntegerField(help_text="The number that would have been best.")
    outdated = models.BooleanField(default=False, help_text=_OUTDATED)

    class Meta:
        db_table = "scaling_spell"

    def __str__(self) -> str:
        return f"{self.documents} documents"


class WorkerCounts(models.Model):
    predicted = models.PositiveIntegerField(default=0)
    target = models.PositiveIntegerField(default=0)
    granted = models.PositiveIntegerField(default=0)
    running = models.PositiveIntegerField(default=0, help_text="Processes in the pool.")
    limit = models.CharField(max_length=20, blank=True, help_text="What cut the grant short.")

    class Meta:
        abstract = True


class Output(models.Model):
    jobs = models.PositiveBigIntegerField(default=0)
    failed_jobs = models.PositiveBigIntegerField(default=0)
    failed_crawls = models.PositiveBigIntegerField(default=0)
    documents = models.PositiveBigIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)

    class Meta:
        abstract = True


class WorkerNode(WorkerCounts):
    """A running `aigents worker`, as it last reported."""

    name = models.CharField(max_length=300, primary_key=True)
    seen_at = models.DateTimeField(default=timezone.now)
    resting = models.BooleanField(default=False, help_text="No queue needs more than its least.")
    queues = models.JSONField(default=dict, help_text="For each: its slots, running and waiting.")

    class Meta:
        db_table = "scaling_node"

    def __str__(self) -> str:
        return self.name


class Minute(WorkerCounts, Output):
    """All nodes together: the peaks of a minute, and what was done in it."""

    at = models.DateTimeField(primary_key=True)
    backlog_jobs = models.PositiveIntegerField(default=0)
    backlog_documents = models.PositiveBigIntegerField(default=0)
    refused = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.at:%Y-%m-%d %H:%M}"


class Tally(Output):
    """All that one queue's jobs have ever done."""

    queue = models.CharField(max_length=20, primary_key=True)
    cpu_seconds = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.queue
