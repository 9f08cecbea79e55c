"""`benchhub report`: from raw logs to a conclusion and one offline file, with no server."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from benchhub.cli.failure import Failure
from benchhub.cli.files import reading_parameters

VIEW = ("baseline", "contender", "threshold", "noise")


@contextmanager
def throwaway_installation() -> Iterator[None]:
    """Opens an installation in a temporary folder, ignoring any that the environment names."""
    import tempfile

    from benchhub.cli.installation import open_installation

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the folder is removed
    with tempfile.TemporaryDirectory(prefix="benchhub-report-") as home:
        for name in [name for name in os.environ if name.startswith("BENCHHUB_")]:
            del os.environ[name]
        os.environ["BENCHHUB_HOME"] = home
        open_installation()
        yield


@click.command()
@reading_parameters
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="The HTML file to write."
)
@click.option("--baseline", help="The variant that the others are set against. Default: as on the page.")
@click.option("--contender", help="The variant whose gap is explained. Default: the best of the others.")
@click.option("--threshold", metavar="SHARE", help="The smallest change that matters, such as 5%.")
@click.option("--noise", metavar="SHARE", help="How much one run varies, such as 2%.")
@click.option("--experiment", metavar="SLUG", help="The report's title. Default: the folder's name.")
@click.option("--host", multiple=True, help="A machine that took part. Repeatable.")
@click.option("--started-at", metavar="TIME", help="ISO 8601, with an offset.")
@click.option("--batch", help="A name for runs made together.")
def report(paths: tuple[Path, ...], output: Path | None, as_json: bool, **fields: Any) -> None:
    """Print a study's conclusion, and write its report as one offline file. Needs no server."""
    import json

    from apps.client.local_files import dropped_folder, gather, named_alone
    from apps.client.terminal import printable
    from apps.client.upload_summary import failures

    view = {name: value for name in VIEW if (value := fields.pop(name))}
    given = {name: [*value] if isinstance(value, tuple) else value for name, value in fields.items() if value}
    if output and not output.absolute().parent.is_dir():
        raise Failure(f"The folder of {output} does not exist.")
    try:
        files = gather(paths)
        is_old = bool(output and output.exists())
        overwritten = [file for file in files if output and is_old and output.samefile(file.location)]
        if output and overwritten and output.suffix != ".html":
            raise Failure(f"{output} is one of the files to read. Give --output a name that ends in .html.")
        files = [file for file in files if file not in overwritten]
        with throwaway_installation():
            from apps.comparisons.exports.standalone import import_files, report_on

            upload = import_files(files, given | {"folder": dropped_folder(paths)})
            made = report_on(upload, view) if upload.entries else None
        if made and output:
            output.write_text(made.html, encoding="utf-8")
    except ValueError as error:
        raise Failure(str(error)) from error
    except OSError as error:
        raise Failure(f"{error.filename or output}: {error.strerror}.") from error
    reply = {"errors": upload.errors, "skipped": upload.skipped, "warnings": upload.warnings}
    if as_json:
        click.echo(json.dumps({"sentences": made.sentences if made else [], **reply}))
    else:
        for note in (*(kind["detail"] for kind in upload.skipped), *upload.warnings):
            click.echo(printable(note), err=True)
        for line in (*made.sentences, *([f"Wrote {output}."] if output else ())) if made else ():
            click.echo(printable(line))
    nothing = {"runs": upload.entries, "detail": "No benchmark results were found."}
    reasons = failures(reply | nothing, named_alone(paths, files))
    for reason in reasons:
        click.echo(reason, err=True)
    sys.exit(2 if reasons else 0)


COMMANDS = (report,)
