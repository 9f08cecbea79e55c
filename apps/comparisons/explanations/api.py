"""The API's explanation of a gap or a collapse."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.comparisons.explanations.explanation import explanation
from apps.comparisons.explanations.model import GapExplanation
from apps.comparisons.study.question import Question, Unanswerable
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.queries import SidesSerializer
from apps.runs.models import Experiment
from apps.web.described import schema_of
from apps.web.fields import validated


class ExplanationQuerySerializer(SidesSerializer):
    concurrency = serializers.IntegerField(
        required=False, min_value=1, help_text="Only the cells with so many clients."
    )
    cell = serializers.CharField(
        required=False, help_text="The `place` whose `evidence` is given. Default: a typical one."
    )


class ExplanationView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[ExplanationQuerySerializer], responses={200: schema_of(GapExplanation)})
    def get(self, request: Request, slug: str) -> Response:
        """Why the slower of two sides is slower. With one variant as both, why it collapses past its peak."""
        query = validated(ExplanationQuerySerializer, request.query_params)
        study = Study(
            get_object_or_404(Experiment, slug=slug), query, actor_of(request).audience, Question.of(query)
        )
        try:
            return Response(explanation(study, query.get("concurrency"), query.get("cell")))
        except Unanswerable as error:
            raise ValidationError({error.field: error.reason}) from error
