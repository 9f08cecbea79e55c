"""What users add to an experiment: notes, saved views and share links."""

from typing import Any

from django.db import transaction
from django.http import QueryDict
from django.urls import reverse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import actor_of
from apps.accounts.audit import Audited, record
from apps.accounts.models import Role
from apps.analysis.quantities import counted
from apps.comparisons.models import Note, SavedView, ShareLink
from apps.comparisons.queries import page_views
from apps.comparisons.screened_queries import saved_query, screened_query
from apps.comparisons.sharing import issue_link, revoke_link
from apps.comparisons.study.study import Study
from apps.formats.disclosure.audience import Audience
from apps.formats.passwords.masking import mask
from apps.runs.models import Experiment, validate_slug
from apps.web.consequences import named, quoted
from apps.web.fields import NameField, StrictInput
from apps.web.removal import Goes, Lines, PreviewsRemoval, Stays
from apps.web.zones import local_time

# Of each, in one experiment: its page and its report hold them all.
MAX_ENTRIES = 50


class ExperimentField(serializers.SlugRelatedField):
    default_error_messages = {"does_not_exist": "There is no experiment {value}."}

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(
            serializers.CharField(validators=[validate_slug]).run_validation(data)
        )


class AnnotationSerializer(StrictInput, serializers.ModelSerializer):
    experiment = ExperimentField("slug", queryset=Experiment.objects.all())

    def validate_experiment(self, experiment: Experiment) -> Experiment:
        model: Any = self.Meta.model
        others = model.objects.filter(experiment=experiment).exclude(pk=getattr(self.instance, "pk", None))
        if (others.filter(revoked_at=None) if model is ShareLink else others).count() >= MAX_ENTRIES:
            plural = model._meta.verbose_name_plural
            raise serializers.ValidationError(
                f"The experiment has {MAX_ENTRIES} {plural}, which is the limit."
            )
        return experiment


class AnnotationFilter(filters.FilterSet):  # type: ignore[misc]
    experiment = filters.CharFilter("experiment__slug")


class NoteSerializer(AnnotationSerializer):
    class Meta:
        model = Note
        fields = ("id", "experiment", "text", "author", "created_at", "updated_at")
        read_only_fields = ("author",)

    def validate_text(self, text: str) -> str:
        return mask(text)

    def create(self, values: dict[str, Any]) -> Any:
        return super().create({**values, "author": actor_of(self.context["request"]).name})


class SavedViewSerializer(AnnotationSerializer):
    name = NameField()

    class Meta:
        model = SavedView
        fields = ("id", "experiment", "name", "query", "created_at")

    def to_representation(self, view: SavedView) -> dict[str, Any]:
        study = Study(view.experiment, {}, actor_of(self.context["request"]).audience)
        return super().to_representation(view) | {"query": saved_query(view, study)}

    def validate_query(self, text: str) -> str:
        return _checked_view(text).urlencode(safe=",:")


def _checked_view(text: str) -> QueryDict:
    query = QueryDict(text.removeprefix("?"))
    page_views(query)
    return query


class ShareSerializer(AnnotationSerializer):
    name = NameField(required=False, allow_blank=True, help_text="Whom it is for.")
    query = serializers.CharField(
        required=False,
        allow_blank=True,
        write_only=True,
        help_text="The view that it opens, as in a page's address.",
    )

    class Meta:
        model = ShareLink
        fields = ("id", "experiment", "name", "query", "created_by", "created_at", "revoked_at")
        read_only_fields = ("created_by", "revoked_at")

    def validate_query(self, text: str) -> QueryDict:
        return _checked_view(text)


class NewShareSerializer(ShareSerializer):
    url = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(ShareSerializer.Meta):
        fields = (*ShareSerializer.Meta.fields, "url")  # type: ignore[assignment]


class AnnotationViewSet(PreviewsRemoval, Audited, viewsets.ModelViewSet):
    filterset_class = AnnotationFilter
    http_method_names = ["get", "head", "post", "patch", "delete"]
    read_role = Role.VIEWER
    write_role = Role.UPLOADER


class NoteViewSet(AnnotationViewSet):
    """Notes on experiments, in Markdown."""

    queryset = Note.objects.select_related("experiment")
    serializer_class = NoteSerializer

    def removal_question(self, note: Note) -> str:
        return "Delete this note for good?"

    def removal_lines(self, note: Note) -> Lines:
        length = counted(len(note.text.split()), "word")
        day = local_time(note.created_at, "day")
        yield Goes(f"The note by {note.author} of {day}, {length}: {quoted(note.text)}")
        others = counted(note.experiment.written_notes.count() - 1, "other note")
        yield Stays(f"The experiment {note.experiment.slug}, with its runs and {others}")


class SavedViewViewSet(AnnotationViewSet):
    """Named views of an experiment's page. Its reports hold them all."""

    queryset = SavedView.objects.select_related("experiment")
    serializer_class = SavedViewSerializer

    def removal_question(self, view: SavedView) -> str:
        return f"Delete the view {quoted(view.name)} for good?"

    def removal_lines(self, view: SavedView) -> Lines:
        yield Goes(f"The view {quoted(view.name)}, from the page and the reports of {view.experiment.slug}")
        yield Stays("The runs, and any link to the view that has been copied")
        if others := view.experiment.saved_views.exclude(pk=view.pk).order_by("id"):
            yield Stays(f"{counted(len(others), 'other view')}: {named(quoted(one.name) for one in others)}")


class ShareViewSet(PreviewsRemoval, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Links that open one experiment, read-only, without an account. DELETE revokes."""

    queryset = ShareLink.objects.select_related("experiment")
    serializer_class = ShareSerializer
    filterset_class = AnnotationFilter
    # Publishing results is more than a CI job's token should be able to do.
    read_role = write_role = Role.OPERATOR

    @extend_schema(responses={201: NewShareSerializer})
    def create(self, request: Request) -> Response:
        form = ShareSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        view = form.validated_data.pop("query", None)
        with transaction.atomic():
            link, secret = issue_link(created_by=actor_of(request).name, **form.validated_data)
            record(actor_of(request), "share.created", str(link), name=link.name)
        url = request.build_absolute_uri(reverse("shared", args=[secret]))
        if view:
            url += f"?{screened_query(view, Study(link.experiment, {}, Audience.LINK)).urlencode(safe=',:')}"
        return Response({**ShareSerializer(link).data, "url": url}, status=201)

    @transaction.atomic
    def perform_destroy(self, instance: ShareLink) -> None:
        revoke_link(instance)
        record(actor_of(self.request), "share.revoked", str(instance), name=instance.name)

    def removal_question(self, link: ShareLink) -> str:
        return f"Revoke {_link_title(link)} for good?"

    def removal_lines(self, link: ShareLink) -> Lines:
        if not link.revoked_at:
            made = f"{link.created_by} made on {local_time(link.created_at, 'day')}"
            yield Goes(f"The access to {link.experiment.slug} of everyone who has the link that {made}")
        yield Stays("Whatever they have downloaded")
        if others := link.experiment.share_links.filter(revoked_at=None).exclude(pk=link.pk).order_by("id"):
            yield Stays(f"{counted(len(others), 'other open link')}: {named(map(_link_title, others))}")


def _link_title(link: ShareLink) -> str:
    return f"the link for {quoted(link.name)}" if link.name else f"link {link.pk}"
