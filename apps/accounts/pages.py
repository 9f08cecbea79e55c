"""The pages for first setup, signing in, tokens, users and the audit trail."""

import math
from typing import Any

from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from apps.accounts import first_admin, sign_in_limit
from apps.accounts.actor import actor_of
from apps.accounts.api import visible_tokens
from apps.accounts.models import AuditEntry, Role, User
from apps.accounts.page_access import public, requires
from apps.accounts.proxy import client_address, sso_username
from apps.accounts.usernames import check_new_name


class AdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ("username",)

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        check_new_name(name)
        return name


@public
def setup(request: HttpRequest, code: str) -> HttpResponse:
    actor = actor_of(request)
    if first_admin.is_open(code) and actor.by_proxy and actor.user:
        if request.method != "POST":
            return render(request, "accounts/setup.html")
        if first_admin.create_first_admin(code, actor.user):
            return redirect("experiments")
    elif first_admin.is_open(code):
        form = AdminForm(request.POST or None)
        if not form.is_valid():
            return render(request, "accounts/setup.html", {"form": form})
        user = form.save(commit=False)
        if first_admin.create_first_admin(code, user):
            login(request, user)
            return redirect("experiments")
    detail = "It has been used, or the server has printed a newer one."
    return render(request, "error.html", {"title": "This link no longer works", "detail": detail}, status=404)


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    extra_context = {"needs_admin": first_admin.needs_admin}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        """Adds why single sign-on made no account, which would otherwise look like a fault of the proxy."""
        if (name := sso_username(self.request)) and not User.objects.filter(username=name).exists():
            try:
                check_new_name(name)
            except ValidationError as error:
                context["namesake"] = error.message
        return super().get_context_data(**context)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        username = User.normalize_username(request.POST.get("username", "").strip()[:150])
        if wait_s := sign_in_limit.count_attempt(username, client_address(request)):
            minutes = math.ceil(wait_s / 60)
            context = self.get_context_data(form=self.get_form_class()(request), wait_minutes=minutes)
            return self.render_to_response(context, status=429, headers={"Retry-After": wait_s})
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        sign_in_limit.clear_attempts(form.get_user().get_username(), client_address(self.request))
        return super().form_valid(form)


sign_in = public(SignIn.as_view())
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
