from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("frame", "0005_page_cards"),
    ]

    operations = [
        migrations.AddField(
            model_name="host",
            name="crawl_wanted_at",
            field=models.DateTimeField(
                help_text="The wanted update waits for a full crawl that began since.", null=True
            ),
        ),
        migrations.AddField(
            model_name="update",
            name="notice",
            field=models.TextField(blank=True, help_text="Why deleted pages may still be offered."),
        ),
    ]
