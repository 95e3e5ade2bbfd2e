from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0002_abridged_and_key"),
    ]

    operations = [
        migrations.AddField(
            model_name="page",
            name="noindex",
            field=models.BooleanField(
                default=False, help_text="It asks not to be listed publicly."
            ),
        ),
    ]
