"""Commands for a shell on the server: tokens, passwords and rotating the secret key."""

from datetime import UTC, datetime, timedelta

import click

from benchhub.cli.failure import Failure
from benchhub.cli.installation import open_installation

SHELL = "the command line"
ROLES = click.Choice(["viewer", "uploader", "operator", "admin"])


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command("create")
@click.argument("name")
@click.option("--role", type=ROLES, help="With --scope downtime, operator by default.")
@click.option("--scope", type=click.Choice(["downtime"]), help="Limit the token to those routes.")
@click.option("--expires-in-days", "days", type=click.IntRange(1, 3650), help="By default it never expires.")
def create_token(name: str, role: str | None, scope: str | None, days: int | None) -> None:
    """Print a new token. It cannot be shown again."""
    if not 0 < len(name) <= 100:
        raise Failure("A token's name has 1 to 100 characters.")
    open_installation()
    from apps.accounts.audit import record
    from apps.accounts.tokens import issue_token, role_for

    try:
        role = role_for(role, scope)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--role") from error
    expires_at = datetime.now(UTC) + timedelta(days=days) if days else None
    row, secret = issue_token(name, role, scope=scope, expires_at=expires_at)
    record(SHELL, "token.created", name, id=row.pk, role=role)
    click.echo(secret)


@token.command("list")
def list_tokens() -> None:
    """Print each token's id, role, state and name."""
    open_installation()
    from apps.accounts.models import Token

    for row in Token.objects.select_related("owner").order_by("id"):
        click.echo(f"{row.pk}\t{row.role}\t{row.state}\t{row.name}")


@token.command("revoke")
@click.argument("token_id", metavar="ID", type=int)
def revoke(token_id: int) -> None:
    """Stop a token from working."""
    open_installation()
    from apps.accounts.audit import record
    from apps.accounts.models import Token
    from apps.accounts.tokens import revoke_token

    row = Token.objects.filter(pk=token_id).first()
    if row is None:
        raise Failure(f"There is no token {token_id}. `benchhub token list` shows the ids.")
    revoke_token(row)
    record(SHELL, "token.revoked", row.name, id=row.pk)


@click.command()
@click.argument("username")
@click.password_option()
def password(username: str, password: str) -> None:
    """Set a user's password, and forget the failed attempts to sign in."""
    open_installation()
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from apps.accounts.audit import record
    from apps.accounts.models import User
    from apps.accounts.sign_in_limit import clear_attempts

    user = User.objects.filter(username=username).first()
    if user is None:
        raise Failure(f"There is no user {username}.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Failure(" ".join(error.messages)) from error
    user.set_password(password)
    user.save(update_fields=["password"])
    clear_attempts(username)
    record(SHELL, "user.changed", username, password="***")


@click.command("rotate-secret")
def rotate_secret() -> None:
    """Replace the generated secret key, and re-encrypt the stored credentials."""
    from benchhub import secret_key

    if secret_key.is_given():
        raise Failure(
            "The key comes from BENCHHUB_SECRET_KEY. Set that to the new key and BENCHHUB_OLD_SECRET_KEY "
            "to the present one, and start BenchHub again."
        )
    open_installation()  # which shows that the present key is the right one
    from django.conf import settings

    from apps.accounts.rotation import replace_key

    old = settings.SECRET_KEY
    settings.SECRET_KEY = secret_key.generate_next(settings.BENCHHUB_HOME)
    replace_key(old)
    secret_key.forget_previous(settings.BENCHHUB_HOME)
    path = settings.BENCHHUB_HOME / secret_key.FILE
    click.echo(f"The new key is in {path}. Start BenchHub again; everyone has to sign in again.")


COMMANDS = (token, password, rotate_secret)
