"""The API views for an experiment's verdict, conclusion and gate."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.analysis.quantities import counted
from apps.analysis.verdicts.reports import REPORTS
from apps.comparisons.study.question import Question, Unanswerable
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.answer import answer
from apps.comparisons.verdicts.conclusion import conclusion
from apps.comparisons.verdicts.conclusion_model import Conclusion
from apps.comparisons.verdicts.gate import Gate, gate, pending_uploads, unjudged
from apps.comparisons.verdicts.model import Answer
from apps.comparisons.verdicts.page import PARAMETERS
from apps.comparisons.verdicts.queries import GateQuerySerializer, VerdictQuerySerializer
from apps.runs.models import Experiment
from apps.web.described import schema_of
from apps.web.fields import validated

CONTENT_TYPES = {"text": "text/plain", "markdown": "text/markdown", "junit": "application/xml"}
GATE_STATUSES = (200, 409, 422, 429)


class VerdictView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[VerdictQuerySerializer], responses={200: schema_of(Answer)})
    def get(self, request: Request, slug: str) -> Response:
        """Contender over baseline in each cell and overall, with 95% intervals, and one verdict."""
        return _reply(request, slug, answer)


class ConclusionView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[VerdictQuerySerializer], responses={200: schema_of(Conclusion)})
    def get(self, request: Request, slug: str) -> Response:
        """All the variants against the baseline, the best first, and the sentence that opens the page."""
        return _reply(request, slug, conclusion)


def _reply(request: Request, slug: str, make: Callable[[Study], object]) -> Response:
    query = validated(VerdictQuerySerializer, request.query_params)
    experiment = get_object_or_404(Experiment, slug=slug)
    try:
        return Response(make(Study(experiment, query, actor_of(request).audience, Question.of(query))))
    except Unanswerable as error:
        raise ValidationError({error.field: error.reason}) from error


class GateView(APIView):
    read_role = Role.VIEWER

    @extend_schema(
        parameters=[GateQuerySerializer],
        responses={
            **{
                (status, "application/json"): schema_of(Gate, detail={"type": "string"})
                for status in GATE_STATUSES
            },
            **{
                (status, kind): OpenApiTypes.STR
                for status in GATE_STATUSES
                for kind in CONTENT_TYPES.values()
            },
        },
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        """What `benchhub gate` prints: the verdict, the limits, and the exit code that follows from them."""
        query = validated(GateQuerySerializer, request.query_params)
        # Asked first, so that an import cannot finish unseen between the two questions.
        if pending := pending_uploads(slug, query.get("batch"), query.get("uploads_up_to")):
            reason = f"Not yet imported: {counted(len(pending), 'upload')}."
            found = replace(unjudged(slug, reason), pending_uploads=pending)
        elif experiment := Experiment.objects.filter(slug=slug).first():
            question = Question.of({**query, "for_gate": True})
            found = gate(Study(experiment, query, actor_of(request).audience, question), query)
            found = replace(found, url=request.build_absolute_uri(_page_of(experiment, found, query)))
        else:
            found = unjudged(slug, f"There is no experiment {slug}.")
        status = 200 if not query["fail_status"] else 429 if pending else (200, 409, 422)[found.exit_code]
        headers = {"Retry-After": "5"} if status == 429 else {}
        if query["output"] == "json":
            return Response({**vars(found), "detail": found.sentence}, status, headers=headers)
        kind = f"{CONTENT_TYPES[query['output']]}; charset=utf-8"
        return HttpResponse(REPORTS[query["output"]](asdict(found)), kind, status, headers=headers)


def _page_of(experiment: Experiment, found: Gate, query: Mapping[str, Any]) -> str:
    """Returns the page's URL. It names the commit, so that it still shows this build after the next."""
    view = {
        name: query[field] for name, field in {**PARAMETERS, "workload": "workload"}.items() if field in query
    }
    if found.contender and found.contender.commits:
        view["contender_commit"] = found.contender.commits[0]
    view["label"] = [f"{key}={value}" for key, value in query.get("label", {}).items()]
    return f"{experiment.get_absolute_url()}?{urlencode(view, doseq=True)}"
