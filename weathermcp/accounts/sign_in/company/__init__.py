"""Company sign-in, through one OpenID Connect provider."""
