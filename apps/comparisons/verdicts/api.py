from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.models import Role
from apps.comparisons.verdicts.answer import answer, load_runs
from apps.comparisons.verdicts.model import Answer, Unanswerable
from apps.comparisons.verdicts.queries import VerdictQuerySerializer, question_of
from apps.comparisons.verdicts.sides import with_default_sides
from apps.runs.models import Experiment
from apps.web.described import schema_of
from apps.web.fields import validated


class VerdictView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[VerdictQuerySerializer], responses={200: schema_of(Answer)})
    def get(self, request: Request, slug: str) -> Response:
        """Contender over baseline in each cell, with a 95% interval, and one verdict for them all."""
        query = validated(VerdictQuerySerializer, request.query_params)
        experiment = get_object_or_404(Experiment, slug=slug)
        runs = load_runs(experiment, query.get("workload"), query.get("label"))
        try:
            return Response(answer(experiment, runs, question_of(with_default_sides(runs, query))))
        except Unanswerable as error:
            raise ValidationError({error.field: error.reason}) from error
