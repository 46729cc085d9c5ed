import atexit
import gc

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules

from weathermcp.protocol.methods import drop_replaced


class RuntimeConfig(AppConfig):
    name = "weathermcp.runtime"

    def ready(self) -> None:
        # A family declares its tools, resources and prompts in its `mcp` module.
        autodiscover_modules("mcp")
        drop_replaced()
        # Skip the garbage collection at exit, which would take a quarter of a command's time.
        atexit.register(gc.freeze)
