"""The gazetteer is now a file, so its tables go. They held nothing of the user's."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("weather", "0004_correct_stored_hours")]

    operations = [
        migrations.DeleteModel(name)
        for name in ("Airport", "Area", "CityName", "City", "TerritoryName", "Territory")
    ]
