"""The floor-plan routes."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from fanlight.cli.client.connection import Connection, fields, given, segment
from fanlight.cli.client.uploads import as_share, open_parts
from fanlight.floorplans.options import TrainingOptions
from fanlight.floorplans.report import Report
from fanlight.floorplans.schemas import (
    DrawnOutline,
    FeatureRequest,
    Measurements,
    ModelVersion,
    PredictionRequest,
    Predictions,
)
from fanlight.shared.outlines.vocabulary import Unit
from fanlight.shared.schemas import Items, Job

_PATH = "/v1/floorplans"


class FloorplanRoutes(Connection):
    def predict_floorplans(self, request: PredictionRequest) -> Predictions:
        return self.call(Predictions, "POST", f"{_PATH}/predict", json=fields(request))

    def measure_outlines(self, request: FeatureRequest) -> Measurements:
        return self.call(Measurements, "POST", f"{_PATH}/features", json=fields(request))

    def read_drawing(self, path: Path, layer: str | None = None, unit: Unit | None = None) -> list[DrawnOutline]:
        """The outlines in a DXF file, as WKT in metres."""
        with ExitStack() as stack:
            data, files = given(layer=layer, unit=unit), open_parts(stack, "file", [path])
            return self.call(Items[DrawnOutline], "POST", f"{_PATH}/outlines", data=data, files=files).items

    def start_floorplan_training(
        self,
        paths: Sequence[Path],
        options: TrainingOptions | None = None,
        *,
        market: str | None = None,
        on_upload: Callable[[float], None] = lambda _share: None,
    ) -> Job:
        """The job's result is a `TrainingResult`."""
        with ExitStack() as stack:
            return self.call(
                Job,
                "POST",
                f"{_PATH}/models",
                data=given(market=market, options=json.dumps(fields(options))),
                files=open_parts(stack, "files", paths),
                on_sent=as_share(paths, on_upload),
            )

    def floorplan_models(self, market: str | None = None) -> list[ModelVersion]:
        """The newest first."""
        return self.call(Items[ModelVersion], "GET", f"{_PATH}/models", params=given(market=market)).items

    def floorplan_model(self, model_id: str = "active", market: str | None = None) -> ModelVersion:
        return self.call(ModelVersion, "GET", _model_path(model_id), params=given(market=market))

    def floorplan_report(self, model_id: str = "active") -> Report:
        return self.call(Report, "GET", f"{_model_path(model_id)}/report")

    def floorplan_report_page(self, model_id: str = "active") -> str:
        """One HTML file, with its plots."""
        return self.request("GET", f"{_model_path(model_id)}/report/page").text

    def activate_floorplan_model(self, model_id: str) -> ModelVersion:
        return self.call(ModelVersion, "POST", f"{_model_path(model_id)}/activate")

    def delete_floorplan_model(self, model_id: str) -> None:
        self.request("DELETE", _model_path(model_id))


def _model_path(model_id: str) -> str:
    return f"{_PATH}/models/{segment(model_id)}"
