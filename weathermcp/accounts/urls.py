from django.urls import path

from weathermcp.accounts import views

urlpatterns = [
    path("", views.home, name="account"),
    path("connections/<int:pk>/end/", views.end_connection, name="end_connection"),
]
