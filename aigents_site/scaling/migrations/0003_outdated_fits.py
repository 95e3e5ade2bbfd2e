from django.db import migrations, models

OUTDATED = "It counts processes that waited for sites, not engines."


class Migration(migrations.Migration):
    dependencies = [("scaling", "0002_model_names")]

    # The rows that exist get the first default, and later ones the second.
    operations = [
        change(name, "outdated", models.BooleanField(default=default, help_text=OUTDATED))
        for name in ("calibration", "crawlsample")
        for change, default in ((migrations.AddField, True), (migrations.AlterField, False))
    ]
