import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crawling", "0007_tags"),
        ("steps", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="stepreport",
            name="ends",
            field=models.JSONField(default=dict, help_text="By step, the fields of its `ListEnd`."),
        ),
        migrations.CreateModel(
            name="FormerSteps",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("steps", models.JSONField(help_text="The fields of each, without secrets.")),
                ("ends", models.JSONField(default=dict, help_text="As their report had them.")),
                ("edited_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crawling.site",
                    ),
                ),
            ],
        ),
    ]
