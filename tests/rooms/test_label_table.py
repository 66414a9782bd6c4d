from fanlight.rooms.label_table import read_labels
from fanlight.shared.tables import TableOptions, read_table


def test_a_photo_is_found_however_its_name_and_listing_were_saved(tmp_path):
    photos = [("a", "1200", "1200/Ko\u0308k.JPG"), ("b", "007", "007/Kök.jpg")]
    text = 'Listing ID,File,Room\r\n"1,200",kök.jpg,Kitchen\r\n007,007\\Kök.jpg,living room\r\n'
    (path := tmp_path / "labels.csv").write_bytes(text.encode("cp1252"))
    labels, rejected = read_labels(read_table(path, path.name, TableOptions()), photos)
    assert [(photo_id, label.rooms) for photo_id, label in labels] == [("a", ["kitchen"]), ("b", ["living_room"])]
    assert rejected == []
