"""For every route, one request that succeeds on the furnished store."""

import io
import json
from dataclasses import dataclass, field

import ezdxf

from fanlight.cli.sample.flats import generate_flats
from tests import plans
from tests.furnished.filling import INDEX, LAST_SALE
from tests.pictures import picture


@dataclass(frozen=True)
class Call:
    name: str
    method: str
    template: str
    path_values: dict
    content: dict = field(default_factory=dict)
    """As httpx2 takes it: `params`, `json`, `data` and `files`."""

    def send(self, http, key=None):
        headers = {} if key is None else {"Authorization": f"Bearer {key}".strip()}
        return http.request(self.method, self.template.format(**self.path_values), headers=headers, **self.content)


def calls(document, ids):
    """By operation id. A JSON body that is not listed below is the document's own example."""
    contents, found = _contents(ids), {}
    for template, methods in document["paths"].items():
        for method, operation in methods.items():
            name = operation["operationId"]
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            content = contents.get(name) or ({"json": _example(document, body["schema"])} if body else {})
            found[name] = Call(name, method.upper(), template, _path_values(template, ids), content)
    return found


def _path_values(template, ids):
    names = {"/qualities/": "cosy", "/judges/": "j1", "/voted-scores/": "finish"}
    values = ids | {"size": "thumbnail", "name": next((names[part] for part in names if part in template), None)}
    if "/floorplans/" in template:
        values["model_id"] = ids["plan_model_id"]
    if "/imports/" in template:
        values["job_id"] = ids["import_id"]
    return {name: value for name, value in values.items() if f"{{{name}}}" in template}


def _example(document, schema):
    schema = document["components"]["schemas"][schema.get("anyOf", [schema])[0]["$ref"].rpartition("/")[2]]
    fields = {name: one["examples"][0] for name, one in schema.get("properties", {}).items() if "examples" in one}
    return schema.get("examples", [fields])[0]


def _contents(ids):
    photo, flats = ("room.jpg", picture(1)), generate_flats(120)
    photos, one_photo = {"files": {"files": photo}}, {"files": {"file": photo}}
    home = {"listing_id": ids["listing_id"], "date": str(LAST_SALE)}
    like = {"like": [ids["photo_id"]], "limit": 3}

    def table(text):
        return {"files": {"table": ("table.csv", text.encode())}}

    return {
        **dict.fromkeys(("add_photos", "embed_images", "classify_photos", "predict_scores"), photos),
        **dict.fromkeys(("search_by_photo", "save_search_by_photo", "duplicates_of_upload"), one_photo),
        **{name: {"json": home} for name in ("analyse_market", "print_market_analysis")},
        **{name: {"json": {"query": like}} for name in ("save_search", "change_saved_search")},
        **dict.fromkeys(("import_listings", "preview_import"), table("id,price\nnew,100000\n")),
        "search": {"json": like},
        "put_listing": {"json": {"living_area": 92, "rooms": 4}},
        "label_photos": {"json": {"items": [{"photo_id": ids["photo_id"], "rooms": ["kitchen"]}]}},
        "import_labels": table(f"photo_id,room\n{ids['photo_id']},kitchen\n"),
        "value_homes": {"json": {"items": [home, {"property": {"living_area": 90}, "date": home["date"]}]}},
        "value_home_with_photos": photos | {"data": {"request": json.dumps(home)}},
        "put_own_index": table(INDEX.decode()),
        "predict_attributes": {"json": {"model_id": ids["plan_model_id"], "items": [plans.question(flats[0])]}},
        "measure_outlines": {"json": {"items": [{"outline": flats[0]["outline"]}]}},
        "read_dxf_outlines": {"files": {"file": ("flat.dxf", _drawing())}},
        "train_floorplan_model": {"files": {"files": ("a.jsonl", plans.as_lines(flats))}, "data": {"market": "sample"}},
        "create_study": {"json": {"name": "a", "question": "?", "market": "sample", "query": {"room": "kitchen"}}},
        "publish_head": {"json": {"name": "finish"}},
        "change_study": {"json": {"name": "Fitted kitchens"}},
        "add_items": {"json": {"items": [{"id": "bare"}]}},
        "invite_judge": {"json": {"name": "j3"}},
        "change_judge": {"json": {"excluded": False}},
        "issue_pair": {"json": {"judge": "j2"}},
        "cast_vote": {"json": {"pair_id": ids["pair_id"], "winner": "draw"}},
        "undo_vote": {"json": {"pair_id": ids["pair_id"]}},
        "get_ballot": {"params": {"judge": "j1"}},
        "import_votes": table("judge,left,right,winner\nj1,a,b,left\n"),
    }


def _drawing():
    drawing, text = ezdxf.new(units=ezdxf.units.M), io.StringIO()
    drawing.modelspace().add_lwpolyline([(0, 0), (9, 0), (9, 7), (0, 7)], close=True)
    drawing.write(text)
    return text.getvalue().encode()
