import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("frame", "0006_checked_updates"),
    ]

    operations = [
        migrations.AddField(
            model_name="host",
            name="hold_back",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="The percentage of visits that get popular links, to measure the gain against.",
                validators=[django.core.validators.MaxValueValidator(100)],
            ),
        ),
        migrations.AddField(
            model_name="visitorsession",
            name="held_back",
            field=models.BooleanField(db_default=False, help_text="It gets popular links."),
        ),
        migrations.AddField(
            model_name="visitorsession",
            name="hold_back",
            field=models.PositiveSmallIntegerField(
                db_default=0, help_text="The chance of that when it began, in per cent."
            ),
        ),
    ]
