import shutil

import pytest

UNITS = ("--currency", "USD", "--area-unit", "sqft")


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "homes.csv").write_text(text, encoding="utf-8")
        return tmp_path / "homes.csv"

    return write


def test_one_command_makes_the_market_and_imports_the_table_with_its_photos(
    fanlight, client, name, table, sample, tmp_path
):
    (tmp_path / "photos").mkdir()
    for file in ("A_1.jpg", "nobody_1.jpg"):
        shutil.copy(sample.photos / "S0001" / "kitchen.jpg", tmp_path / "photos" / file)
    homes = table("id,ClosePrice,LivingArea,view\nA,300000,1500,sea\nB,250000,0,park\nC,-5,900,none\n")

    printed = fanlight("import", name, homes, "--photos", tmp_path / "photos", *UNITS).stdout

    lines = [line.split() for line in printed.splitlines()]
    assert ["ClosePrice", "price"] in lines
    assert ["3", "LivingArea"] in [line[:2] for line in lines]
    assert "Kept as attributes: view" in printed
    assert "nobody_1.jpg" in printed
    assert f"Imported 2 rows and 1 photo into {name}." in printed
    assert "Rejected 1 row and 1 photo." in printed
    assert [photo.room for photo in client.listing(name, "A").photos] == ["kitchen"]


def test_a_zip_of_photos_can_follow_the_table(fanlight, answer, name, table, sample, tmp_path):
    fanlight("import", name, table("id,price\nS0002,300000\n"), *UNITS)
    archive = shutil.make_archive(tmp_path / "photos", "zip", sample.photos, "S0002")

    assert answer("import", name, "--photos", archive)["photos"] == 5


def test_a_folder_is_read_as_its_zip_is(answer, client, name, table, sample, tmp_path):
    for folder in ("77", "78 Oak Ave"):
        (tmp_path / folder).mkdir()
        shutil.copy(sample.photos / "S0001" / "kitchen.jpg", tmp_path / folder / "1.jpg")
    homes = table("id,price\n1,1000\n77,2000\n78,3000\n")

    answer("import", name, homes, "--photos", tmp_path / "77", *UNITS)
    (rejected,) = client.wait(client.start_import(name, photos=tmp_path / "78 Oak Ave"))["rejected_photos"]

    assert [len(client.listing(name, home).photos) for home in ("1", "77", "78")] == [0, 1, 0]
    assert "both the listing '78' and the listing '1'" in rejected["reason"]


def test_a_new_market_names_the_flags_that_it_lacks(fanlight, client, name, table):
    refused = fanlight("import", name, table("id,price\nA,1000\n"), "--currency", "USD", code=1)

    assert "--area-unit" in refused.stderr
    assert "--currency" not in refused.stderr
    assert name not in [market.id for market in client.markets()]


def test_flags_that_contradict_the_market_stop_the_import(fanlight, client, town, table):
    assert "stays EUR" in fanlight("import", town, table("id,price\nnew,1000\n"), *UNITS, code=1).stderr
    assert "new" not in [listing.id for listing in client.listings(town).items]


def test_columns_and_options_reach_the_server(answer, client, name, table):
    homes = table("id,paid=gross,date,owner\nA,300000,01/02/2024,x\n")
    flags = ("--column", "paid=gross=price", "--column", "owner=", "--option", "date_order=dmy")

    assert answer("import", name, homes, *UNITS, *flags)["columns"]["owner"] is None
    listing = client.listing(name, "A")
    assert (listing.price, str(listing.date), listing.attributes) == (300_000, "2024-02-01", {})


def test_a_failed_job_ends_with_the_servers_message(fanlight, name, table):
    failed = fanlight("import", name, table("id,price,date\nA,300000,01/02/2024\n"), *UNITS, "--json", code=1)

    assert "date_order" in failed.stderr
    assert failed.stdout == ""


def test_an_import_in_which_nothing_went_in_fails(fanlight, name, table, sample):
    assert "No row went in" in fanlight("import", name, table("id,price\nA,-1\n"), *UNITS, code=1).stderr
    assert "No photo went in" in fanlight("import", name, "--photos", sample.photos, code=1).stderr


def test_a_tables_text_cannot_style_or_drive_the_terminal(fanlight, name, table):
    homes = table("id,price,[/bold]:smile:\x1b[2J\nA,300000,x\n")

    printed = fanlight("import", name, homes, *UNITS).stdout

    assert "[/bold]:smile:\\x1b[2J" in printed
    assert "\x1b" not in printed
