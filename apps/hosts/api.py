from rest_framework import serializers, viewsets
from rest_framework.validators import UniqueValidator

from apps.accounts.audit import Audited
from apps.accounts.models import Role
from apps.hosts.models import Host
from apps.web.consequences import named
from apps.web.fields import NameField, StrictInput
from apps.web.removal import Goes, Lines, PreviewsRemoval


class HostSerializer(StrictInput, serializers.ModelSerializer):
    name = NameField(validators=[UniqueValidator(Host.objects.all(), "A host of that name exists already.")])
    opsview_name = NameField(required=False, allow_null=True, help_text="Where it differs from `name`.")
    tags = serializers.ListField(child=NameField(), required=False, max_length=64)

    class Meta:
        model = Host
        fields = ("id", "name", "opsview_name", "tags", "created_at")

    def validate_name(self, name: str) -> str:
        if "/" in name or not name.strip("."):
            raise serializers.ValidationError(
                "It is part of addresses, so it cannot hold / or be dots alone."
            )
        return name

    def validate_tags(self, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(tags))


class HostViewSet(PreviewsRemoval, Audited, viewsets.ModelViewSet):
    queryset = Host.objects.all()
    serializer_class = HostSerializer
    lookup_field = "name"
    lookup_value_regex = "[^/]+"
    http_method_names = ["get", "head", "post", "patch", "delete"]
    read_role = Role.VIEWER
    write_role = Role.OPERATOR

    def removal_question(self, host: Host) -> str:
        return f"Remove the host {host} for good?"

    def removal_lines(self, host: Host) -> Lines:
        yield Goes(f"The host {host}, tagged {named(host.tags)}" if host.tags else f"The host {host}")
