from django.contrib.auth.hashers import PBKDF2PasswordHasher


class ClientSecretHasher(PBKDF2PasswordHasher):
    """A client's secret is 128 random characters. Stretching it would only give strangers a way
    to keep the server busy."""

    algorithm = "client_secret"
    iterations = 1
