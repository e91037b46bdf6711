"""`spotcheck queues`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import click
import orjson

from api.cli import queue_tables, terminal
from api.cli.groups import listing_group
from api.cli.options import (
    body_from,
    data_dir_option,
    events_argument,
    idempotency_option,
    local_stores,
    schema_options,
    texts_of,
)
from api.cli.terminal import Report
from api.option_texts import load_options, load_texts, parse_texts
from api.schemas.queues import CaseQuerySchema, QueueSchema, ReviewsSchema, SpanSchema, TimedSchema
from core.errors import NotFoundError

queues = listing_group("queues", "Add events to a review queue, take reviews, give verdicts and report.")


@queues.command("list")
@terminal.format_option()
@data_dir_option
def list_queues(output_format: str, data_dir: Path | None) -> None:
    """List the queues, with their backlogs."""
    from decisions.queues import manage

    with local_stores(data_dir) as stores:
        listed = manage.list_queues(stores)
    if output_format == "json":
        terminal.print_json({"queues": listed})
    elif listed:
        queue_tables.print_queues(listed)
    else:
        click.echo("There are no queues. `spotcheck queues put` makes one.")


@queues.command()
@click.argument("name")
@schema_options(QueueSchema(), takes_events=False)
@click.option("--reset", is_flag=True, help="Return the options not given to their defaults, as PUT does.")
@terminal.format_option()
@data_dir_option
def put(name: str, reset: bool, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Create the queue NAME, or change the options given. Its cases and history stay.

    \b
    spotcheck queues put soc --preset wazuh --reviews-per-hour 20
    """
    from decisions.queues.manage import describe_queue, put_queue

    with local_stores(data_dir) as stores:
        schema = QueueSchema()
        earlier: Report = {}
        with suppress(NotFoundError):
            earlier = {} if reset else describe_queue(name, stores)["options"]
        put_queue(name, load_options(schema, earlier | parse_texts(texts_of(given), schema.fields)), stores)
        terminal.print_report(describe_queue(name, stores), output_format, queue_tables.print_queue)


@queues.command()
@click.argument("name")
@click.argument("case_id", required=False)
@terminal.format_option()
@data_dir_option
def show(name: str, case_id: str | None, output_format: str, data_dir: Path | None) -> None:
    """Show a queue's options and backlog, or one of its cases with its events."""
    from decisions.queues.cases import get_case
    from decisions.queues.manage import describe_queue

    with local_stores(data_dir) as stores:
        if case_id is None:
            terminal.print_report(describe_queue(name, stores), output_format, queue_tables.print_queue)
        else:
            terminal.print_report(get_case(name, case_id, stores), output_format, queue_tables.print_case)


@queues.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first, as it does on a terminal.")
@data_dir_option
def delete(name: str, yes: bool, data_dir: Path | None) -> None:
    """Erase a queue, with its cases, events and history."""
    from decisions.queues.manage import delete_queue, describe_queue

    with local_stores(data_dir) as stores:
        if not yes and sys.stdin.isatty():
            waiting = terminal.counted(describe_queue(name, stores)["backlog"]["open"], "open case")
            click.confirm(f"Erase {name}, its {waiting} and all its history?", abort=True, err=True)
        delete_queue(name, stores)
    click.echo(f"Erased {name}.", err=True)


@queues.command()
@click.argument("name")
@events_argument
@schema_options(TimedSchema())
@idempotency_option
@terminal.format_option()
@data_dir_option
def add(
    name: str,
    file: BinaryIO,
    idempotency_key: str | None,
    output_format: str,
    data_dir: Path | None,
    **given: Any,
) -> None:
    """Add the events in FILE, or standard input."""
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.progress("Adding events"):
            from api.bodies import read_body
            from decisions.queues.intake.add import add_events

            events, timed = read_body(body, TimedSchema(), needs_options=False, may_be_empty=True)
            reply = add_events(name, events, stores, retry=body.retry(idempotency_key), **timed)
        terminal.print_report(reply, output_format, queue_tables.print_intake)


@queues.command()
@click.argument("name")
@schema_options(ReviewsSchema(), takes_events=False)
@idempotency_option
@terminal.format_option("csv")
@data_dir_option
def review(
    name: str, idempotency_key: str | None, output_format: str, data_dir: Path | None, **given: Any
) -> None:
    """Take cases to review. Nobody else gets them until their lease ends.

    \b
    spotcheck queues review soc --count 3
    spotcheck queues review soc --count 20 --format csv > reviews.csv
    """
    from api.bodies import Body

    with local_stores(data_dir) as stores:
        body = Body(b"", texts_of(given))
        options = load_texts(body.texts, ReviewsSchema())
        with terminal.solver_progress():
            from decisions.queues.reviews.take import take_reviews

            count, retry = options.pop("count", None), body.retry(idempotency_key)
            reply = take_reviews(name, count, stores, retry=retry, **options)
        _print_cases(reply, "reviews", output_format, queue_tables.print_reviews)


@queues.command()
@click.argument("name")
@click.argument("source", metavar="[CASE_ID|FILE]", default="-")
@click.argument("verdict", required=False)
@click.option("--note", help="Kept with the verdict on CASE_ID.")
@schema_options(TimedSchema())
@idempotency_option
@terminal.format_option()
@data_dir_option
def verdict(
    name: str,
    source: str,
    verdict: str | None,
    note: str | None,
    idempotency_key: str | None,
    output_format: str,
    data_dir: Path | None,
    **given: Any,
) -> None:
    """Give or correct verdicts: malicious, benign, unsure, or none to take one back.

    FILE, or standard input, has the columns case_id, verdict and perhaps note, as the CSV of `review` does.

    \b
    spotcheck queues verdict soc c3f9a01-2 benign --note 'Our own scanner.'
    spotcheck queues verdict soc reviews.csv
    """
    from api.bodies import Body, read_body
    from decisions.queues.verdicts import give_verdicts, read_verdicts

    with local_stores(data_dir) as stores:
        if verdict is not None:
            body = Body(orjson.dumps({"case_id": source, "verdict": verdict, "note": note}), texts_of(given))
        elif note is not None or not (source == "-" or Path(source).exists()):
            raise click.UsageError("Give a case's id and its verdict, or else only a file of verdicts.")
        else:
            with click.open_file(source, "rb") as file:
                body = body_from(file, given)
        rows, timed = read_body(body, TimedSchema(), needs_options=False, may_be_empty=True)
        reply = give_verdicts(name, read_verdicts(rows), stores, retry=body.retry(idempotency_key), **timed)
        terminal.print_report(reply, output_format, queue_tables.print_verdicts)


@queues.command()
@click.argument("name")
@schema_options(CaseQuerySchema(), takes_events=False)
@click.option("--all", "every_page", is_flag=True, help="Every page, not only the first.")
@terminal.format_option("csv")
@data_dir_option
def cases(name: str, every_page: bool, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """List cases, newest first.

    \b
    spotcheck queues cases soc --verdict malicious --since 2027-03-01 --all --format csv
    """
    from decisions.queues.cases import list_cases

    with local_stores(data_dir) as stores:
        query = load_texts(texts_of(given), CaseQuerySchema())
        page = list_cases(name, query, stores)
        while every_page and page["next"]:
            older = list_cases(name, replace(query, before=page["next"]), stores)
            page["cases"] += older["cases"]
            page["next"] = older["next"]
    _print_cases(page, "cases", output_format, queue_tables.print_cases)
    if page["next"]:
        click.echo(f"There are more. Add --all, or --before {page['next']} for the next page.", err=True)


@queues.command()
@click.argument("name")
@schema_options(SpanSchema(), takes_events=False)
@terminal.format_option()
@data_dir_option
def report(name: str, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Report what came in, what was found, and how many malicious cases expired unseen."""
    from decisions.queues.report import report_on

    with local_stores(data_dir) as stores:
        found = report_on(name, stores, **load_texts(texts_of(given), SpanSchema()))
        terminal.print_report(found, output_format, queue_tables.print_queue_report)


def _print_cases(reply: Report, member: str, output_format: str, as_tables: Callable[[Report], None]) -> None:
    if output_format == "csv":
        from api.rendering import cases_as_csv

        click.echo(cases_as_csv(reply[member]), nl=False)
        terminal.print_warnings(reply.get("warnings", ()))
    else:
        terminal.print_report(reply, output_format, as_tables)
