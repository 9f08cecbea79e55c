"""The API for hosts."""

from typing import Any

from django.http import Http404
from rest_framework import serializers, viewsets
from rest_framework.validators import UniqueValidator

from apps.accounts.audit import Audited
from apps.accounts.models import Role
from apps.hosts.models import Host, hosts_by_name
from apps.hosts.renaming import kept_on_renaming, take_name_over
from apps.web.consequences import named
from apps.web.fields import NameField, StrictInput
from apps.web.removal import Goes, Lines, PreviewsRemoval


class HostByName(serializers.SlugRelatedField):
    # Without the value, which may be a URL that was pasted into the wrong field.
    default_error_messages = {"does_not_exist": "There is no host of that name. Add it with POST hosts/."}

    def to_internal_value(self, data: Any) -> Any:
        name = NameField().run_validation(data)
        return hosts_by_name([name]).get(name) or self.fail("does_not_exist")


class HostSerializer(StrictInput, serializers.ModelSerializer):
    name = NameField(validators=[UniqueValidator(Host.objects.all(), "A host of that name exists already.")])
    opsview_name = NameField(
        required=False, allow_null=True, help_text="Where it differs from `name`. Renaming keeps it."
    )
    former_names = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="Each finds it, until another host takes it."
    )
    tags = serializers.ListField(child=NameField(), required=False, max_length=64)

    class Meta:
        model = Host
        fields = ("id", "name", "opsview_name", "former_names", "tags", "created_at")

    def validate_name(self, name: str) -> str:
        if "/" in name or not name.strip("."):
            raise serializers.ValidationError(
                "A host's name is used in URLs, so it cannot contain / or be only dots."
            )
        return name

    def validate_tags(self, tags: list[str]) -> list[str]:
        return list(dict.fromkeys(tags))

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if isinstance(host := self.instance, Host) and given.get("name", host.name) != host.name:
            return given | kept_on_renaming(host, given["name"], given.get("opsview_name"))
        return given

    def save(self, **fields: Any) -> Host:
        host: Host = super().save(**fields)
        take_name_over(host)
        return host


def host_or_404(name: str) -> Host:
    """Returns the host with that name, present or former."""
    if (host := hosts_by_name([name]).get(name)) is None:
        raise Http404("No Host matches the given query.")
    return host


class HostViewSet(PreviewsRemoval, Audited, viewsets.ModelViewSet):
    queryset = Host.objects.all()
    serializer_class = HostSerializer
    lookup_field = "name"
    lookup_value_regex = "[^/]+"
    http_method_names = ["get", "head", "post", "patch", "delete"]
    read_role = Role.VIEWER
    write_role = Role.OPERATOR

    def get_object(self) -> Host:
        """Find the host. A former name works for reading; changing or removing needs the present one."""
        return host_or_404(self.kwargs["name"]) if self.action == "retrieve" else super().get_object()

    def removal_question(self, host: Host) -> str:
        return f"Remove the host {host} for good?"

    def removal_lines(self, host: Host) -> Lines:
        yield Goes(f"The host {host}, tagged {named(host.tags)}" if host.tags else f"The host {host}")
