from django.contrib import admin

from tides.models import Crew
from weathermcp.family.console import Tab, TabAdmin


@admin.register(Crew)
class CrewAdmin(TabAdmin[Crew]):
    tab = Tab(45, "Sailing crews")
