"""The route of the dashboard."""

from django.urls import path

from apps.dashboard.pages import dashboard

pages = [path("", dashboard, name="experiments")]
