import io
import socket
import tracemalloc
import zipfile

import pytest

from benchmarks.harness import serve
from fanlight.cli.client import Client, ClientError
from fanlight.cli.client.uploads import ZippedFolder, scan
from fanlight.cli.sample import MARKET
from fanlight.listings.schemas import ListingQuery, ListingRequest


@pytest.fixture
def dead_url():
    """Of a port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("listing_id", ["a/b", "12 High St", "what?x=1", "#7", "50%2F", "..", ".", "a/../b", "Åby"])
def test_any_id_reaches_its_own_listing(client, name, listing_id):
    client.put_market(name, MARKET)
    client.put_listing(name, listing_id, ListingRequest(living_area=80))

    assert [listing.id for listing in client.listings(name, ListingQuery(min_living_area=80)).items] == [listing_id]
    assert client.listing(name, listing_id).living_area == 80
    client.delete_listing(name, listing_id)
    assert client.listings(name).total == 0


def test_a_markets_name_cannot_lead_to_another_route(client, town):
    with pytest.raises(ClientError, match="cannot name a market"):
        client.delete_market(f"{town}/listings/S0001")
    assert client.listing(town, "S0001").photos


def test_a_refusal_carries_the_problem_document(client, name):
    with pytest.raises(ClientError, match=name) as refused:
        client.market(name)
    assert (refused.value.problem.status, refused.value.problem.type) == (404, "urn:fanlight:problem:not-found")


def test_an_uploaded_photo_has_the_vector_of_its_room(client, name, sample):
    kitchen = sample.photos / "S0001" / "kitchen.jpg"
    client.put_market(name, MARKET)
    client.put_listing(name, "a/b", ListingRequest())
    client.wait(client.add_photos(name, "a/b", [kitchen]))
    (photo,) = client.embed_images([kitchen]).items
    texts = client.embed_texts(["a kitchen", "a bedroom"]).items
    right, wrong = (sum(a * b for a, b in zip(photo.vector, text.vector, strict=True)) for text in texts)

    assert [photo.room for photo in client.listing(name, "a/b").photos] == ["kitchen"]
    assert right > wrong


def test_classify_keeps_its_order_across_batches_and_unreadable_files(client, sample, tmp_path):
    photos = scan(sample.photos).photos[:26]
    paths = [*photos[:3], tmp_path / "gone.jpg", *photos[3:]]

    items = list(client.classify(paths))

    assert [item.name for item in items] == list(map(str, paths))
    assert "No such file" in items.pop(3).error.detail
    assert [item.room for item in items] == [photo.stem for photo in photos]


def test_a_server_that_does_not_answer_is_named(dead_url):
    with Client(dead_url, "key") as client, pytest.raises(ClientError, match=f"No answer from {dead_url}"):
        client.markets()


def test_a_discovered_key_passes_by_any_proxy(server, town, dead_url, monkeypatch):
    for variable in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(variable, dead_url)
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)

    with Client.find() as client:
        assert (client.url, client.market(town).id) == (server.url, town)


def test_a_discovered_key_serves_its_own_url_and_no_other(server, town, dead_url):
    with Client.find(f"{server.url}/") as client:
        assert client.market(town).synthetic
    with pytest.raises(ClientError, match="Set FANLIGHT_API_KEY"):
        Client.find(dead_url)


def test_among_several_servers_the_client_never_guesses(server, monkeypatch):
    with serve(only=["listings"], settings={"XDG_STATE_HOME": server.environment["XDG_STATE_HOME"]}) as second:
        with pytest.raises(ClientError, match="Several servers") as refused:
            Client.find()
        assert server.url in str(refused.value)
        assert second.url in str(refused.value)

        monkeypatch.setenv("FANLIGHT_DATA_DIR", str(second.data_dir))
        with Client.find() as by_environment, Client.find(data_dir=server.data_dir) as by_argument:
            assert (by_environment.url, by_argument.url) == (second.url, server.url)


def test_a_folder_with_no_server_does_not_fall_back_on_another(server, tmp_path):
    with pytest.raises(ClientError, match=f"No server is running on .*{server.url}"):
        Client.find(data_dir=tmp_path)


def test_a_folder_is_zipped_with_its_linked_folders_but_not_its_hidden_or_other_files(tmp_path):
    for file in ("photos/7/a.JPG", "photos/7/notes.txt", "photos/.trash/b.jpg", "elsewhere/c.png"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(file)
    (tmp_path / "photos/8").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "photos/7/circle").symlink_to(tmp_path / "photos")

    folder = scan(tmp_path / "photos")
    with ZippedFolder(folder) as stream:
        archive = zipfile.ZipFile(io.BytesIO(b"".join(iter(lambda: stream.read(7), b""))))

    assert {name: archive.read(name) for name in archive.namelist()} == {
        "7/a.JPG": b"photos/7/a.JPG",
        "8/c.png": b"elsewhere/c.png",
    }
    assert {entry.compress_type for entry in archive.infolist()} == {zipfile.ZIP_STORED}
    assert [path.name for path in folder.others] == ["notes.txt"]


def test_an_upload_holds_little_of_a_large_folder_in_memory(client, name, tmp_path):
    with (tmp_path / "1_large.jpg").open("wb") as file:
        file.truncate(50_000_000)
    client.put_market(name, MARKET)
    folder, shares = scan(tmp_path), []

    tracemalloc.start()
    job = client.start_import(name, photos=folder, on_upload=shares.append)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 10_000_000
    assert shares == sorted(shares)
    assert (round(shares[0], 2), shares[-1]) == (0, 1)
    assert client.wait(job)["rejected_photos"][0]["name"] == "1_large.jpg"
