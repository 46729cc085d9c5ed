"""Passwords, company sign-in and the second factor, by django-allauth."""
