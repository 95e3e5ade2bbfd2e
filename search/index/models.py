"""What the index knows of each source and page. The postings themselves are in `postings`."""

from django.conf import settings
from django.db import models
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from search.models import Page, Source

MIN_PAGES = 2  # for a space of concepts


class SourceIndex(models.Model):
    """One source's part of the index."""

    source = models.OneToOneField(
        Source, primary_key=True, on_delete=models.CASCADE, related_name="index"
    )
    vocabulary_id = models.BigIntegerField(
        db_column="edition", help_text="Random, and new whenever its words are dropped."
    )
    stamp = models.BigIntegerField(help_text="Random, and new whenever an entry comes or goes.")
    changed_at = models.DateTimeField(default=timezone.now)
    learned = models.CharField(
        max_length=500, blank=True, help_text="The stamp and model that its spaces reflect."
    )
    leased_until = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "index_shelf"

    def __str__(self) -> str:
        return f"Index of source {self.source_id}"


class IndexEntry(models.Model):
    """One text of a page. Its id is its key in the postings, and a new text gets a new one."""

    page = models.OneToOneField(Page, on_delete=models.CASCADE, related_name="index_entry")
    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+")
    language = models.CharField(max_length=2)
    length = models.PositiveIntegerField(help_text="In words.")

    class Meta:
        db_table = "index_entry"

    def __str__(self) -> str:
        return f"Entry of page {self.page_id}"


class WordForm(models.Model):
    """A word that a source has used. Gives a stem's forms, and spelling suggestions."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+", db_index=False)
    stem = models.TextField()
    word = models.TextField()
    language = models.CharField(max_length=2)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "stem", "word", "language"], name="one_row_per_word_form"
            )
        ]

    def __str__(self) -> str:
        return self.word


class Space(models.Model):
    """One generation of a vector space over one source's pages."""

    class Kind(models.TextChoices):
        CONCEPT = "concept"
        EMBEDDING = "embedding"

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    current = models.BooleanField(default=False)
    model_name = models.TextField(blank=True, help_text="Of an embedding model.")
    fitted_on = models.PositiveIntegerField(default=0, help_text="Pages.")
    folded_in = models.PositiveIntegerField(default=0, help_text="Pages placed since.")
    created_at = models.DateTimeField(default=timezone.now)
    spread = models.BinaryField(default=b"", help_text="The variance along each dimension.")
    # Last, so that SQLite reaches the other columns without reading through it.
    latent = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"{self.get_kind_display()} space of source {self.source_id}"


class Vector(models.Model):
    """An entry's place in a space. One whose entry is gone is ignored, and later dropped."""

    space = models.ForeignKey(Space, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.BigIntegerField()
    values = models.BinaryField(db_column="halves", help_text="16-bit floats.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "key"], name="one_vector_per_key")]

    def __str__(self) -> str:
        return f"Vector of entry {self.key}"


def learned_state() -> Concat:
    """The value of `SourceIndex.learned` for spaces that are up to date."""
    return Concat(Cast("stamp", models.CharField()), models.Value(f" {settings.EMBEDDING_MODEL}"))


def unlearned() -> models.QuerySet[SourceIndex]:
    """The indexes whose spaces do not reflect their pages, or the chosen embedding model."""
    return SourceIndex.objects.exclude(learned=learned_state())
