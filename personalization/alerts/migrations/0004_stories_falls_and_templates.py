import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("alerts", "0003_tags")]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="lead_ids",
            field=models.JSONField(default=list, help_text="The first of each story, as numbered."),
        ),
        migrations.AddField(
            model_name="channel",
            name="body_template",
            field=models.TextField(blank=True, help_text="For each story: text, or JSON."),
        ),
        migrations.AddField(
            model_name="channel",
            name="title_template",
            field=models.TextField(blank=True, help_text="Instead of the headline."),
        ),
        migrations.AddField(
            model_name="rule",
            name="amounts",
            field=models.CharField(
                choices=[("any", "Any change"), ("falls", "Only falls"), ("lows", "Only new lows")],
                default="any",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="least_fall",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="In percent. Above 0, only falls are sent.",
                validators=[django.core.validators.MaxValueValidator(100)],
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="without_amount",
            field=models.BooleanField(
                default=True,
                help_text="With only falls or lows, also send what has no amount to compare.",
            ),
        ),
    ]
