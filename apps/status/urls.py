"""The route of the Status page."""

from django.urls import path

from apps.status.pages import status

pages = [path("status/", status, name="status")]
