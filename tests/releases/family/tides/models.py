from django.db import models


class Crew(models.Model):
    name = models.CharField(max_length=150)

    class Meta:
        # A table that exists already, so that the family leaves nothing in the tests' database.
        db_table = "auth_group"
        managed = False

    def __str__(self):
        return self.name
