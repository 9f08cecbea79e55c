"""The API for alerts, rules and channels."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.audit import Audited
from apps.accounts.models import Role
from apps.alerts.evaluation import clear_all
from apps.alerts.models import Alert, Channel, Notification, Rule
from apps.alerts.recommended import missing_rules
from apps.alerts.removal import channel_lines, refuse_if_in_use, rule_lines
from apps.alerts.serializers import AlertSerializer, ChannelSerializer, NotificationSerializer, RuleSerializer
from apps.alerts.tasks import queue_test_message
from apps.web.consequences import quoted
from apps.web.removal import Lines, PreviewsRemoval


class AlertFilter(filters.FilterSet):  # type: ignore[misc]
    firing = filters.BooleanFilter("cleared_at", lookup_expr="isnull")
    rule = filters.NumberFilter("rule")


class AlertViewSet(viewsets.ReadOnlyModelViewSet):
    """What is firing, and what has cleared in the last 90 days."""

    queryset = Alert.objects.prefetch_related("notifications__channel")
    serializer_class = AlertSerializer
    filterset_class = AlertFilter
    read_role = Role.VIEWER


class OperatorViewSet(PreviewsRemoval, Audited, viewsets.ModelViewSet):
    http_method_names = ["get", "head", "post", "patch", "delete"]
    read_role = Role.VIEWER
    write_role = Role.OPERATOR


class RuleViewSet(OperatorViewSet):
    queryset = Rule.objects.select_related("host", "channel")
    serializer_class = RuleSerializer

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        rule = serializer.instance
        # Each kind of rule has its own keys for alerts.
        if serializer.validated_data.get("kind", rule.kind) != rule.kind:
            clear_all(rule)
        super().perform_update(serializer)
        rule.alerts.filter(cleared_at=None).update(rule_name=rule.name)

    @extend_schema(request=None, responses={201: RuleSerializer(many=True)})
    @action(detail=False, methods=["post"], pagination_class=None)
    @transaction.atomic
    def recommended(self, request: Request) -> Response:
        """Add the recommended rules that do not exist yet, and reply with the new ones."""
        new = [self.get_serializer(data=fields) for fields in missing_rules()]
        for serializer in new:
            serializer.is_valid(raise_exception=True)
            self.perform_create(serializer)
        return Response([serializer.data for serializer in new], status=201)

    @transaction.atomic
    def perform_destroy(self, instance: Any) -> None:
        clear_all(instance)
        super().perform_destroy(instance)

    def removal_question(self, rule: Rule) -> str:
        return f"Delete the rule {quoted(rule.name)} for good?"

    def removal_lines(self, rule: Rule) -> Lines:
        return rule_lines(rule)


class ChannelViewSet(OperatorViewSet):
    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer

    def perform_update(self, serializer: Any) -> None:
        super().perform_update(serializer)
        if "sealed_url" in serializer.validated_data:  # retry at once what failed at the old URL
            failed = serializer.instance.notifications.filter(
                state=Notification.State.WAITING, attempts__gt=0
            )
            failed.update(due_at=timezone.now())

    def perform_destroy(self, instance: Any) -> None:
        refuse_if_in_use(instance)
        super().perform_destroy(instance)

    def removal_question(self, channel: Channel) -> str:
        return f"Delete the channel {channel} for good?"

    def removal_lines(self, channel: Channel) -> Lines:
        return channel_lines(channel)

    @extend_schema(request=None, responses={202: NotificationSerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Have a worker send a message. The channel's `last_sent_at` or `last_error` has the outcome."""
        return Response(NotificationSerializer(queue_test_message(self.get_object())).data, status=202)
