from pathlib import Path
from typing import Annotated, Literal

import typer

from fanlight.cli.client import Client
from fanlight.cli.commands.options import AsJson, DataDir, TableOption, Url, pairs
from fanlight.cli.output import counted, fail, known, print_json, print_rejected, print_table, say, tell
from fanlight.cli.progress import follow
from fanlight.shared.schemas import Items
from fanlight.voting.schemas.heads import HeadRequest, LearnedHead, PublicationRequest
from fanlight.voting.schemas.scores import DiagnosticsQuery, Scale, ScoreQuery
from fanlight.voting.schemas.studies import StudyRequest
from fanlight.voting.schemas.votes import VoteImportResult

app = typer.Typer(help="Turn people's comparisons into scores.", no_args_is_help=True)

StudyId = Annotated[str, typer.Argument(metavar="STUDY", help="The study's id.")]
JudgeName = Annotated[str, typer.Argument(metavar="JUDGE", help="The judge's name.")]
Without = Annotated[list[str] | None, typer.Option(help="Leave out this judge's votes. Repeatable.")]
Round = Annotated[int | None, typer.Option("--round", help="Use the votes up to this round.")]


@app.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="What the judges are asked.")],
    market: Annotated[str | None, typer.Option(help="The market that the study belongs to.")] = None,
    room: Annotated[str | None, typer.Option(help="Compare the market's photos of this room.")] = None,
    photos: Annotated[int, typer.Option(help="How many of them, at most.")] = 1000,
    pairing: Literal["adaptive", "random"] = "adaptive",
    quota: Annotated[int | None, typer.Option(help="The votes that a judge casts in one trial.")] = None,
    trials: Annotated[int, typer.Option(help="How often each judge does so.")] = 1,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Create a study, and print its id. Without --room, an import brings its items.

    Example: fanlight studies create Baths "Which bathroom is better?" --market homes --room bathroom
    """
    about = {"name": name, "question": question, "market": market, "pairing": pairing, "quota": quota, "trials": trials}
    request = StudyRequest.model_validate(about | {"query": room and {"room": room, "limit": photos}})
    with Client.find(url, data_dir) as client:
        study = client.create_study(request)
    if as_json:
        print_json(study)
    else:
        tell(f"Created a study of {counted(study.item_count, 'item')}:")
        say(study.id)


@app.command("list")
def list_studies(as_json: AsJson = False, url: Url = None, data_dir: DataDir = None) -> None:
    """List the studies, newest first.

    Example: fanlight studies list
    """
    with Client.find(url, data_dir) as client:
        studies = client.studies()
    if as_json:
        print_json(Items(items=studies))
    elif studies:
        rows = [(s.id, s.name, s.market or "", s.pairing, f"{s.item_count:,}", f"{s.votes:,}") for s in studies]
        print_table(("Id", "Name", "Market", "Pairing", "Items", "Votes"), rows)
    else:
        say("There are no studies.")


@app.command()
def invite(
    study: StudyId, judge: JudgeName, as_json: AsJson = False, url: Url = None, data_dir: DataDir = None
) -> None:
    """Print a new link to the judge's voting page. It replaces any earlier one.

    Example: fanlight studies invite 5c1f09be7a42d3e8 judge-1
    """
    with Client.find(url, data_dir) as client:
        invitation = client.invite_judge(study, judge)
    if as_json:
        print_json(invitation)
    else:
        say(invitation.link)


@app.command()
def revoke(
    study: StudyId, judge: JudgeName, as_json: AsJson = False, url: Url = None, data_dir: DataDir = None
) -> None:
    """Revoke a judge's link. The votes stay.

    Example: fanlight studies revoke 5c1f09be7a42d3e8 judge-1
    """
    with Client.find(url, data_dir) as client:
        client.revoke_link(study, judge)
    if as_json:
        print_json({"revoked": judge})
    else:
        say(f"Revoked the link of {judge}.")


@app.command("import")
def import_votes(
    study: StudyId,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", exists=True, dir_okay=False, help="With judge, left, right and winner.")
    ],
    add_items: Annotated[bool | None, typer.Option(help="Add unknown ids as items.")] = None,
    option: TableOption = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Import votes. Importing the same file again adds nothing.

    Example: fanlight studies import 5c1f09be7a42d3e8 votes.csv
    """
    with Client.find(url, data_dir) as client:
        job = client.start_vote_import(study, table, add_items=add_items, options=pairs("--option", option))
        result = VoteImportResult.model_validate(follow(client, job, "Importing"))
    if as_json:
        print_json(result)
    else:
        for note in result.notes:
            say(note, "yellow")
        print_rejected("row", [(row.row, row.reason) for row in result.rejected])
        counts = f"{result.skipped:,} were there already, and {result.rejected_count:,} were rejected"
        say(f"Imported {counted(result.imported, 'vote')} and {counted(result.items_added, 'item')}. {counts}.", "bold")
    if not (result.imported or result.skipped):
        fail("No row went in.")


@app.command()
def export(
    study: StudyId,
    table: Annotated[Literal["votes", "scores"], typer.Argument()],
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Print all votes or all scores as CSV.

    Example: fanlight studies export 5c1f09be7a42d3e8 votes > votes.csv
    """
    with Client.find(url, data_dir) as client:
        typer.echo(client.study_csv(study, table), nl=False)


@app.command()
def scores(
    study: StudyId,
    limit: Annotated[int, typer.Option(help="How many items to show.")] = 20,
    without: Without = None,
    round_: Round = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Print the best items, and how reliable the scores are.

    Example: fanlight studies scores 5c1f09be7a42d3e8 --without judge-3
    """
    with Client.find(url, data_dir) as client:
        page = client.scores(study, ScoreQuery(without=without or [], round=round_, limit=limit))
    if as_json:
        print_json(page)
        return
    rows = [
        (str(i.rank), i.id, f"{i.score:+.2f}", f"{i.stderr:.2f}", f"{i.elo:.0f}", f"{i.votes:,}") for i in page.items
    ]
    print_table(("Rank", "Item", "Score", "Error", "Elo", "Votes"), rows)
    _print_scale(page)


@app.command()
def judges(
    study: StudyId, without: Without = None, as_json: AsJson = False, url: Url = None, data_dir: DataDir = None
) -> None:
    """Print how each judge votes, and how many more votes the study needs.

    Example: fanlight studies judges 5c1f09be7a42d3e8
    """
    query = DiagnosticsQuery(without=without or [])
    with Client.find(url, data_dir) as client:
        found = client.diagnostics(study, query)
    if as_json:
        print_json(found)
        return
    rows = [
        (
            judge.name,
            f"{judge.votes:,}",
            f"{judge.infit:.2f}",
            f"{judge.side_bias_z:+.1f}",
            known(judge.median_seconds, ".1f"),
            known(judge.self_consistency, ".0%"),
            "" if judge.counted else "left out",
        )
        for judge in found.judges
    ]
    print_table(("Judge", "Votes", "Infit", "Left bias, z", "Seconds", "Consistency", ""), rows)
    _print_scale(found)
    if found.split_half_reliability is not None:
        say(f"Split-half reliability is {found.split_half_reliability:.2f}.")
    if found.votes_needed:
        say(f"A reliability of {query.target} takes about {counted(found.votes_needed, 'more vote')}.")


@app.command()
def train(
    study: StudyId,
    publish: Annotated[str | None, typer.Option(metavar="NAME", help="Then score the market's photos with it.")] = None,
    without: Without = None,
    round_: Round = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Learn to score any photo from the votes, and print the test on held-out photos.

    Example: fanlight studies train 5c1f09be7a42d3e8 --publish bath
    """
    publication = None if publish is None else PublicationRequest(name=publish)
    with Client.find(url, data_dir) as client:
        job = client.start_head_training(study, HeadRequest(without=without or [], round=round_))
        head = LearnedHead.model_validate(follow(client, job, "Training"))
        if publication:
            follow(client, client.start_publishing(study, head.head_id, publication), "Scoring the photos")
    if as_json:
        print_json(head)
        return
    say(f"Trained the head {head.head_id}, for: {', '.join(head.rooms)}.", "bold")
    rows = [
        (f"{test.votes:,}", known(test.pearson, ".2f"), f"{test.rmse:.2f}", known(test.pairwise_accuracy, ".0%"))
        for test in head.learning_curve
    ]
    print_table(("Votes", "Pearson", "RMSE", "Pairs right"), rows, f"On {counted(head.test.photos, 'held-out photo')}")
    if publish:
        say(f"Search filters on it as voted_{publish}, and valuation models trained from now on use it.")


def _print_scale(scale: Scale) -> None:
    say()
    say(f"Reliability is {scale.reliability:.2f}, from {counted(scale.votes, 'vote')}.", "bold")
    if scale.components > 1:
        say(f"The items fall into {scale.components:,} groups that no vote joins.", "yellow")
