"""The routes that receive, follow and cancel uploads."""

import copy
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.runs.api.run_replies import RunSerializer
from apps.runs.api.upload_body import UploadBody, receive
from apps.runs.api.upload_fields import (
    DEFAULT_WAIT_S,
    ImportWaitSerializer,
    UploadFieldsSerializer,
    as_texts,
    checked_fields,
)
from apps.runs.api.upload_naming import DesignSerializer, NamingSerializer, named_again
from apps.runs.api.waiting import wait_for_import
from apps.runs.editing import may_delete
from apps.runs.importing.cancelling import cancel
from apps.runs.importing.fields import experiment_slug
from apps.runs.models import Experiment, Run, Upload
from apps.runs.storage.incoming import IncomingWriter, discard_incoming
from apps.runs.storage.previews import previewed_runs
from apps.runs.tasks import queue_upload
from apps.web.fields import validated

HTTP_STATUS = {"imported": 201, "duplicate": 200, "previewed": 200, "failed": 422, "cancelled": 409}
ERRORS_IN_DETAIL = 3
HIDDEN_ERROR = "A file could not be read. Only uploaders can see why."


class FileProblemSerializer(serializers.Serializer):
    path = serializers.CharField(allow_null=True)
    detail = serializers.CharField()
    field = serializers.CharField(allow_null=True, help_text="The upload field that would settle it.")


class SkippedSerializer(serializers.Serializer):
    kind = serializers.CharField()
    detail = serializers.CharField()
    paths = serializers.ListField(child=serializers.CharField())
    field = serializers.CharField(allow_null=True, help_text="The upload field that would import them.")


class ImportProgressSerializer(serializers.Serializer):
    stage = serializers.CharField(help_text="`unpacking`, `reading`, `analysing`, `storing` or `finishing`.")
    done = serializers.IntegerField(allow_null=True)
    total = serializers.IntegerField(allow_null=True)
    unit = serializers.CharField(allow_null=True, help_text="What is counted: `file` or `run`.")


class UploadSummarySerializer(serializers.ModelSerializer):
    experiment = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields: tuple[str, ...] = ("id", "status", "experiment", "uploaded_by", "created_at", "finished_at")

    def get_experiment(self, upload: Upload) -> str:
        return experiment_slug(upload.fields)


class UploadSerializer(UploadSummarySerializer):
    detail = serializers.SerializerMethodField()
    experiment_url = serializers.SerializerMethodField()
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="About the upload as a whole, such as copies in it."
    )
    skipped = SkippedSerializer(many=True, help_text="The files that are no results, by kind.")
    design = DesignSerializer(allow_null=True, help_text="What was worked out from the paths.")
    progress = serializers.SerializerMethodField(help_text="How far it has come, while it is `importing`.")
    runs = serializers.SerializerMethodField()
    added = serializers.SerializerMethodField(help_text="How many of the runs are new.")

    class Meta(UploadSummarySerializer.Meta):
        fields = (
            *UploadSummarySerializer.Meta.fields,
            "experiment_url",
            "detail",
            "progress",
            "added",
            "runs",
            "errors",
            "skipped",
            "warnings",
            "design",
            "coverage",
            "tables",
        )

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because `errors` is also an attribute of every serializer.
        return {**super().get_fields(), "errors": FileProblemSerializer(many=True, read_only=True)}

    def to_representation(self, upload: Upload) -> dict[str, Any]:
        if not actor_of(self.context["request"]).has(Role.UPLOADER):
            # These quote the files, and a dry run's runs are not screened as stored ones are.
            upload = copy.copy(upload)
            upload.errors = [{**error, "detail": HIDDEN_ERROR} for error in upload.errors]
            upload.tables, upload.skipped, upload.coverage, upload.preview = [], [], None, None
            upload.design = None
        return super().to_representation(upload)

    def get_experiment_url(self, upload: Upload) -> str | None:
        experiment = Experiment.objects.filter(slug=experiment_slug(upload.fields)).first()
        return (
            self.context["request"].build_absolute_uri(experiment.get_absolute_url()) if experiment else None
        )

    @extend_schema_field(ImportProgressSerializer(allow_null=True))
    def get_progress(self, upload: Upload) -> Any:
        return upload.progress if upload.status == Upload.Status.IMPORTING else None

    def get_added(self, upload: Upload) -> int:
        return upload.runs.count() + sum(run["id"] is None for run in previewed_runs(upload))

    def get_detail(self, upload: Upload) -> str:
        if upload.status == Upload.Status.FAILED:
            sentences = dict.fromkeys(error["detail"] for error in upload.errors[:ERRORS_IN_DETAIL])
            more = len(upload.errors[ERRORS_IN_DETAIL:])
            return (
                " ".join(sentences) + (f" `errors` has {more} more." if more else "")
                or "The upload holds no files."
            )
        return {
            "imported": "Imported.",
            "duplicate": "Every run in it is already stored, so nothing was added.",
            "previewed": "This was a dry run, so nothing was stored.",
            "cancelled": "The import was cancelled, and nothing was stored.",
        }.get(upload.status, "The import has not finished yet.")

    @extend_schema_field(RunSerializer(many=True))
    def get_runs(self, upload: Upload) -> Any:
        if upload.preview or upload.status in Upload.HIDING:
            return previewed_runs(upload)
        ids = list(dict.fromkeys(entry["run_id"] for entry in upload.entries))
        runs = Run.objects.select_related("experiment").in_bulk(ids)
        return RunSerializer([runs[id_] for id_ in ids if id_ in runs], many=True, context=self.context).data


class UploadViewSet(viewsets.ReadOnlyModelViewSet):
    read_role = Role.VIEWER
    write_role = Role.UPLOADER
    filterset_fields = ("status",)

    def get_queryset(self) -> QuerySet[Upload]:
        uploads = Upload.objects.exclude(status=Upload.Status.RECEIVING)
        return (
            uploads.defer("entries", "preview", "unnamed", "coverage") if self.action == "list" else uploads
        )

    def get_serializer_class(self) -> type[serializers.ModelSerializer]:
        return UploadSummarySerializer if self.action == "list" else UploadSerializer

    @extend_schema(parameters=[ImportWaitSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """An upload's state and, once it is imported, its runs."""
        upload = self.get_object()
        wait_for_import(upload, validated(ImportWaitSerializer, request.query_params).get("wait", 0))
        return Response(self.get_serializer(upload).data)

    @extend_schema(
        parameters=[UploadFieldsSerializer],
        request={
            "multipart/form-data": inline_serializer(
                "UploadFiles", {"file": serializers.ListField(child=serializers.FileField())}
            ),
            "application/octet-stream": OpenApiTypes.BINARY,
        },
        responses={
            201: OpenApiResponse(UploadSerializer, "Imported. Any unreadable file is named in `errors`."),
            200: OpenApiResponse(UploadSerializer, "Already stored, or a dry run."),
            202: OpenApiResponse(UploadSerializer, "Still queued: follow `GET uploads/ID/`."),
            409: OpenApiResponse(UploadSerializer, "Cancelled while this request waited."),
            413: OpenApiResponse(description="Too large."),
            422: OpenApiResponse(UploadSerializer, "Nothing readable."),
        },
    )
    def create(self, request: Request) -> Response:
        """Import benchmark output: multipart `file` (repeatable), or one file as the raw body.

        The fields go in the query string or in the form.
        """
        given = dict(request.query_params.lists())
        checked_fields(given)  # before a large body is read for nothing
        body = UploadBody(request._request)
        actor = actor_of(request)
        upload = Upload.objects.create(user=actor.user, token=actor.token, uploaded_by=actor.name)
        try:
            for name, values in receive(request._request, body, IncomingWriter(upload)).items():
                given.setdefault(name, []).extend(values)
            upload.fields = checked_fields(given)
        except Exception:
            discard_incoming(upload.pk)
            upload.delete()
            raise
        wait_s = upload.fields.pop("wait", DEFAULT_WAIT_S)
        queue_upload(upload)
        wait_for_import(upload, wait_s)
        location = request.build_absolute_uri(f"{request.path}{upload.pk}/")
        return Response(
            self.get_serializer(upload).data,
            HTTP_STATUS.get(upload.status, 202),
            headers={"Location": location},
        )

    @extend_schema(
        request=None,
        responses={
            200: OpenApiResponse(UploadSerializer, "Cancelled. Nothing is stored."),
            409: OpenApiResponse(UploadSerializer, "Too late: it has finished, or is about to."),
        },
    )
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop an import, so that it stores nothing. For whoever uploaded it, and admins."""
        upload = self.get_object()
        if not may_delete(actor_of(request), upload):
            raise PermissionDenied("Only an admin, or whoever uploaded it, may cancel an import.")
        if cancel(upload):
            return Response(self.get_serializer(upload).data)
        state = "is finishing" if upload.status in Upload.PENDING else "has finished"
        detail = f"It is too late to cancel: the import {state}."
        return Response({**self.get_serializer(upload).data, "detail": detail}, 409)

    @extend_schema(request=UploadFieldsSerializer, responses=NamingSerializer)
    @action(detail=True, methods=["post"])
    def naming(self, request: Request, pk: str) -> Response:
        """The names that a dry run's runs would get with other fields, without sending the files again."""
        upload = self.get_object()
        return Response(named_again(upload, checked_fields(as_texts(request.data))))
