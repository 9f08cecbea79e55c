from collections.abc import Mapping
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
from apps.analysis import quantities as say
from apps.analysis.verdicts.reports import REPORTS
from apps.comparisons.verdicts.answer import answer
from apps.comparisons.verdicts.gate import Gate, gate, pending_uploads, unjudged
from apps.comparisons.verdicts.model import Answer, Unanswerable
from apps.comparisons.verdicts.page import PARAMETERS
from apps.comparisons.verdicts.queries import GateQuerySerializer, VerdictQuerySerializer, question_of
from apps.comparisons.verdicts.results import load_results
from apps.comparisons.verdicts.sides import with_default_sides
from apps.runs.models import Experiment
from apps.web.described import schema_of
from apps.web.fields import validated

CONTENT_TYPES = {"text": "text/plain", "markdown": "text/markdown", "junit": "application/xml"}
GATE_STATUSES = (200, 409, 422, 429)


class VerdictView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[VerdictQuerySerializer], responses={200: schema_of(Answer)})
    def get(self, request: Request, slug: str) -> Response:
        """Contender over baseline in each cell, with a 95% interval, and one verdict for them all."""
        query = validated(VerdictQuerySerializer, request.query_params)
        experiment = get_object_or_404(Experiment, slug=slug)
        runs = load_results(experiment, actor_of(request).audience, query.get("workload"), query.get("label"))
        try:
            return Response(answer(experiment, runs, question_of(with_default_sides(runs, query))))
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
            reason = f"Not yet imported: {say.counted(len(pending), 'upload')}."
            found = replace(unjudged(slug, reason), pending_uploads=pending)
        elif experiment := Experiment.objects.filter(slug=slug).first():
            runs = load_results(
                experiment, actor_of(request).audience, query.get("workload"), query.get("label")
            )
            found = gate(experiment, runs, question_of(query), query)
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
    """Names the commit, so that the link still shows this build after the next."""
    view = {
        name: query[field] for name, field in {**PARAMETERS, "workload": "workload"}.items() if field in query
    }
    if found.contender and found.contender.commits:
        view["contender_commit"] = found.contender.commits[0]
    view["label"] = [f"{key}={value}" for key, value in query.get("label", {}).items()]
    return f"{experiment.get_absolute_url()}?{urlencode(view, doseq=True)}"
