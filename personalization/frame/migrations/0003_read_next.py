"""The frame stands after the main text, and the tag's banners count when they are seen."""

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps


def leave_the_corner(apps: StateApps, schema_editor: object) -> None:
    """An owner who changed anything of the look has seen the choice of place, and keeps it."""
    untouched = apps.get_model("frame", "Host").objects.filter(
        heading="Related pages",
        accent="#0b6b61",
        theme="auto",
        placement="right",
        search_label="Search this site",
    )
    untouched.update(heading="Read next", accent="", placement="auto")


class Migration(migrations.Migration):
    dependencies = [
        ("frame", "0002_rename_models"),
    ]

    operations = [
        migrations.AlterField(
            model_name="host",
            name="accent",
            field=models.CharField(
                blank=True,
                help_text="Empty: as the page's links.",
                max_length=7,
                validators=[
                    django.core.validators.RegexValidator(
                        "^#[0-9a-fA-F]{6}\\Z", "Write a colour like #0b6b61."
                    )
                ],
                verbose_name="accent colour",
            ),
        ),
        migrations.AlterField(
            model_name="host",
            name="heading",
            field=models.CharField(default="Read next", max_length=60),
        ),
        migrations.AlterField(
            model_name="host",
            name="placement",
            field=models.CharField(
                choices=[
                    ("auto", "After the main text"),
                    ("end", "At the end of the page"),
                    ("right", "Floating, bottom right"),
                    ("left", "Floating, bottom left"),
                ],
                default="auto",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="host",
            name="search_label",
            field=models.CharField(
                blank=True, default="Search this site", help_text="Empty: no search.", max_length=60
            ),
        ),
        migrations.AlterField(
            model_name="host",
            name="theme",
            field=models.CharField(
                choices=[("auto", "As the page"), ("light", "Light"), ("dark", "Dark")],
                default="auto",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="ExposureHold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("visit_id", models.BigIntegerField()),
                ("until", models.DateTimeField()),
                (
                    "banner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="frame.banner",
                    ),
                ),
            ],
        ),
        migrations.RunPython(leave_the_corner, migrations.RunPython.noop),
    ]
