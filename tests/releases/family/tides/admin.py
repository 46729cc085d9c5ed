from django.contrib import admin

from tides.models import Crew
from weathermcp.console.site import Tab, TabAdmin


@admin.register(Crew)
class CrewAdmin(TabAdmin[Crew]):
    tab = Tab(45, "Sailing crews")
