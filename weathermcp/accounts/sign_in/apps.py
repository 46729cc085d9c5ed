from django.apps import AppConfig


class SignInConfig(AppConfig):
    name = "weathermcp.accounts.sign_in"

    def ready(self) -> None:
        from weathermcp.accounts.sign_in import second_factor  # noqa: F401  It has receivers.
