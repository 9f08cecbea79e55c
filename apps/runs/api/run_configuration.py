from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.formats.disclosure.screen import Screen
from apps.runs.models import Run
from apps.web.described import schema_of


class RunConfigurationView(APIView):
    read_role = Role.VIEWER

    @extend_schema(responses={200: schema_of(dict[str, str])})
    def get(self, request: Request, pk: int) -> Response:
        """The settings of the configuration files beside and above the run; the nearest wins."""
        return Response(
            Screen(actor_of(request).audience).settings(get_object_or_404(Run, pk=pk).configuration())
        )
