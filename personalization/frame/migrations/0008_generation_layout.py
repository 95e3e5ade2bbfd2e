from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("frame", "0007_hold_back"),
    ]

    operations = [
        migrations.AlterField(
            model_name="generation",
            name="layout",
            field=models.PositiveSmallIntegerField(default=2),
        ),
    ]
