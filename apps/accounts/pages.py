from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import BaseUserCreationForm
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from apps.accounts import first_admin
from apps.accounts.actor import actor_of
from apps.accounts.api import visible_tokens
from apps.accounts.models import AuditEntry, Role, User
from apps.accounts.page_access import public, requires


class AdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ("username",)


@public
def setup(request: HttpRequest, code: str) -> HttpResponse:
    if first_admin.is_open(code):
        form = AdminForm(request.POST or None)
        if not form.is_valid():
            return render(request, "accounts/setup.html", {"form": form})
        user = form.save(commit=False)
        if first_admin.create_first_admin(code, user):
            login(request, user)
            return redirect("experiments")
    detail = "It has been used, or the server has printed a newer one."
    return render(request, "error.html", {"title": "This link no longer works", "detail": detail}, status=404)


sign_in = public(
    auth_views.LoginView.as_view(
        template_name="accounts/sign_in.html", extra_context={"needs_admin": first_admin.needs_admin}
    )
)
sign_out = public(auth_views.LogoutView.as_view())
change_password = requires(Role.VIEWER, signed_in=True)(
    auth_views.PasswordChangeView.as_view(
        template_name="accounts/password.html", success_url=reverse_lazy("experiments")
    )
)


@requires(Role.VIEWER, signed_in=True)
def tokens(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    roles = [role for role in Role.values if actor.has(role)]
    return render(
        request, "accounts/tokens.html", {"tokens": visible_tokens(actor).order_by("-id"), "roles": roles}
    )


@requires(Role.ADMIN)
def users(request: HttpRequest) -> HttpResponse:
    return render(
        request, "accounts/users.html", {"users": User.objects.order_by("username"), "roles": Role.values}
    )


@requires(Role.OPERATOR)
def audit(request: HttpRequest) -> HttpResponse:
    page = Paginator(AuditEntry.objects.order_by("-id"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page})
