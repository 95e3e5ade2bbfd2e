import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("frame", "0004_query_token"),
        ("search", "0015_tags"),
    ]

    operations = [
        migrations.CreateModel(
            name="PageCard",
            fields=[
                (
                    "page",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="card",
                        serialize=False,
                        to="search.page",
                    ),
                ),
                ("text_hash", models.BigIntegerField(help_text="The page's, when this was made.")),
                ("price", models.CharField(blank=True, max_length=60)),
                ("sold_out", models.BooleanField(default=False)),
                ("summary", models.TextField(help_text="A PageSummary, as a JSON list.")),
            ],
        ),
    ]
