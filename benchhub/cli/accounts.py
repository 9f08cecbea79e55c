"""Commands for whoever has a shell on the server: tokens, and a way back in."""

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
@click.option("--role", type=ROLES, required=True)
@click.option("--scope", type=click.Choice(["downtime"]), help="Limit the token to those routes.")
def create_token(name: str, role: str, scope: str | None) -> None:
    """Print a new token. It cannot be shown again."""
    if not 0 < len(name) <= 100:
        raise Failure("A token's name has 1 to 100 characters.")
    open_installation()
    from apps.accounts.audit import record
    from apps.accounts.tokens import issue_token

    row, secret = issue_token(name, role, scope=scope)
    record(SHELL, "token.created", name, id=row.pk, role=role)
    click.echo(secret)


@token.command("list")
def list_tokens() -> None:
    """Print each token's id, role, state and name."""
    open_installation()
    from apps.accounts.models import Token

    for row in Token.objects.order_by("id"):
        click.echo(f"{row.pk}\t{row.role}\t{'revoked' if row.revoked_at else 'active'}\t{row.name}")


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
    """Set a user's password."""
    open_installation()
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from apps.accounts.audit import record
    from apps.accounts.models import User

    user = User.objects.filter(username=username).first()
    if user is None:
        raise Failure(f"There is no user {username}.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Failure(" ".join(error.messages)) from error
    user.set_password(password)
    user.save(update_fields=["password"])
    record(SHELL, "user.changed", username, password="***")


COMMANDS = (token, password)
